// Drawing a Sudoku: its digits, an agent's values, and what the server finds wrong with it.
import { Grid } from "./grid.js";
import { setup } from "./server.js";
import { range } from "./widgets.js";

const MOST_TILES = 9; // in a cell; a larger grid's cell shows its best digit alone

export const symbol = (digit) => setup.symbols[digit - 1];
export const gridOf = (game) => setup.grids.find(({ name }) => name === game.grid);
export const valuesIn = (values, cell, size) => values.slice(size * cell, size * (cell + 1));

// Takes away the move at `back` and all the agents' later ones. Their cells are left empty, since a
// digit that they had replaced may clash by now.
function goneBack(moves, back) {
  const goes = (move, at) => at === back || (at > back && Boolean(move.agent));
  const emptied = [];
  moves.forEach((move, at) => {
    if (!move.refused?.length) emptied[move.cell] = goes(move, at);
  });
  return moves.filter((move, at) => !goes(move, at) && !emptied[move.cell]);
}

// The moves that stand. A step may be several moves, a `search`, or may go `back` to before a move.
export function movesOf(game) {
  let moves = [];
  for (const step of game.steps) {
    if (step.back === undefined) moves.push(...(step.search ?? [step]));
    else moves = goneBack(moves, step.back);
  }
  return moves;
}

const accepted = (game) => movesOf(game).filter((move) => !move.refused?.length);

export function digitsOf(game) {
  const digits = [...game.givens];
  for (const { cell, digit } of accepted(game)) digits[cell] = digit;
  return digits;
}

// The last step on each cell, with the cells in the order of those steps.
export function lastSteps(game) {
  const last = new Map();
  for (const step of accepted(game)) {
    last.delete(step.cell);
    last.set(step.cell, step);
  }
  return last;
}

// The step that goes back to before the digit in `cell`. That move is `fatal` for as long as the
// digits `before` it stand.
export function stepBack(game, cell) {
  const last = lastSteps(game);
  const [move, standing] = [last.get(cell), [...last.values()]];
  const before = standing.slice(0, standing.indexOf(move)).filter(({ digit }) => digit);
  return {
    back: movesOf(game).indexOf(move),
    fatal: cell * gridOf(game).size + move.digit - 1,
    before: before.map((each) => [each.cell, each.digit]),
  };
}

export function fatalMoves(game) {
  const digits = digitsOf(game);
  const holds = ({ before }) => before?.every(([cell, digit]) => digits[cell] === digit);
  return game.steps.filter(holds).map((step) => step.fatal);
}

export class SudokuBoard extends Grid {
  shape({ name, size, box: [height, width], shaded }) {
    if (name === this.name) return;
    this.name = name;
    this.resize(size, size);
    this.element.style.setProperty("--tiles", size > MOST_TILES ? 1 : Math.ceil(Math.sqrt(size)));
    const every = (n, cell) => (cell + 1) % n === 0 && (cell + 1) % size > 0;
    this.cells.forEach((element, cell) => {
      element.classList.toggle("wall", every(width, cell));
      element.parentElement.classList.toggle("floor", every(height, Math.floor(cell / size)));
    });
    this.mark("shaded", shaded);
  }

  // `values` are an agent's, if any are to be shown.
  show(game, clashes, values) {
    this.shape(gridOf(game));
    const [digits, last, span] = [digitsOf(game), lastSteps(game), values && range(values)];
    this.draw((cell) => {
      if (!digits[cell]) {
        const tiles = span ? tilesOf(valuesIn(values, cell, this.rows), span) : [];
        return { kind: "blank", label: "empty", tiles };
      }
      const kind = game.givens[cell] ? "given" : last.get(cell).agent ? "played" : "typed";
      const [text, clash] = [symbol(digits[cell]), clashes.includes(cell)];
      const label = `${text}, ${kind}${clash ? ", clashes" : ""}`;
      return { kind: clash ? `${kind} clash` : kind, text, label };
    });
    const step = game.steps.at(-1);
    this.mark("refused", step?.refused?.length ? [step.cell] : []);
    this.mark("latest", step?.agent && !step.refused.length ? [step.cell] : []);
  }
}

function tilesOf(values, span) {
  const tiles = values.map((value, at) => [value === null ? "" : symbol(at + 1), value, span]);
  return values.length > MOST_TILES ? [tiles[values.indexOf(range(values)?.[1] ?? null)]] : tiles;
}
