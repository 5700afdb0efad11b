// Sudoku. The page keeps the givens and every step; the server judges boards and agents' moves.
import { newSeed, pasteDialog, Pilot, Settings } from "./controls.js";
import { ask, Follower, setup, warn } from "./server.js";
import { History } from "./storage.js";
import { SudokuAgent } from "./sudoku-agent.js";
import { digitsOf, gridOf, lastSteps, SudokuBoard, symbol } from "./sudoku-board.js";
import { spoilerOf, status } from "./sudoku-status.js";
import { capital, make, write } from "./widgets.js";

const section = document.getElementById("sudoku");
const part = (selector) => section.querySelector(selector);
const form = part("form");
const fields = form.elements;

function emptyBoard(chosen) {
  const givens = Array(gridOf(chosen).size ** 2).fill(0);
  return { ...chosen, title: "Empty board", givens, steps: [] };
}

// A step is {cell, digit}. An agent's also has its name, its rules, and the server's verdict.
const games = new History("sudoku", emptyBoard({ grid: "9x9", level: "medium", seed: newSeed() }));
const settings = new Settings(form, ["grid", "level", "seed"], offerLevels);
const pilot = new Pilot(fields.speed, "sudoku speed", draw);
const board = new SudokuBoard(part(".board"), "Sudoku board", { onPoint });
const agent = new SudokuAgent(part(".agent"), games, { onPick: pause, onShow: enter, onAnswer: draw });
const checks = new Follower("sudoku/check", entries, draw);
const solutions = new Follower("sudoku/solutions", puzzle, draw);
let pointed = null;
let order = null; // for a new puzzle that has not come yet

function entries() {
  return { grid: games.now.grid, board: digitsOf(games.now) };
}

function puzzle() {
  return { ...entries(), givens: games.now.givens, order: [...lastSteps(games.now).keys()] };
}

function pause() {
  pilot.stop();
  enter();
}

// `move` changes the game. Whatever was asked for the old one must not land on the new.
function switchGame(move) {
  pilot.stop();
  [order, pointed] = [null, null];
  move();
  for (const follower of [checks, solutions, agent.thoughts]) follower.forget();
  warn();
  enter();
}

function start(game) {
  switchGame(() => games.push({ ...game, steps: [] }));
  settings.show(game);
}

async function newPuzzle() {
  const mine = (order = settings.take(true));
  pause();
  try {
    const { givens } = await ask("sudoku/new", mine);
    if (order !== mine) return;
    const title = `${capital(mine.level)}, seed ${mine.seed}`;
    switchGame(() => games.push({ ...mine, title, givens, steps: [] }));
    settings.began(mine);
  } catch (error) {
    if (order !== mine) return;
    cancelOrder();
    warn(error.message);
  }
}

function cancelOrder() {
  order = null;
  settings.show(games.now);
  draw();
}

// Takes back an order for a puzzle, a step or, where there is neither, the start of this game.
function undo() {
  pilot.stop();
  if (order) cancelOrder();
  else if (games.now.steps.length) setSteps(games.now.steps.slice(0, -1));
  else if (games.last) {
    switchGame(() => games.pop());
    settings.show(games.now);
  }
}

function setSteps(steps) {
  games.set({ ...games.now, steps });
  enter();
}

function type(cell, digit) {
  if (games.now.givens[cell] || digitsOf(games.now)[cell] === digit) return;
  pilot.stop();
  setSteps([...games.now.steps, { cell, digit }]);
}

function cellKey(key) {
  const erases = ["0", "delete", "backspace", "enter"].includes(key);
  const digit = [...setup.symbols.slice(0, board.rows)].indexOf(key.toUpperCase()) + 1;
  return (erases || digit > 0) && ((cell) => type(cell, digit));
}

function onPoint(cell) {
  pointed = cell;
  agent.explain(pointed);
}

async function agentMove(wanted) {
  const answer = await agent.thoughts.current(wanted);
  if (!answer?.move || !wanted()) return false;
  setSteps([...games.now.steps, { ...answer.move, agent: agent.name, strict: answer.strict }]);
  return true;
}

function enter() {
  draw();
  checks.current();
  solutions.current();
  agent.traits.current();
  const shown = () => agent.showsValues || pilot.playingOn;
  if (shown()) agent.thoughts.current(shown);
}

function draw() {
  const game = games.now;
  const { clashes = [], stuck } = checks.answer ?? {};
  const asked = agent.showsValues || Boolean(pilot.run);
  const { fresh, answer } = agent.thoughts;
  board.show(game, clashes, agent.values);
  board.mark("move", agent.showsValues && fresh ? [answer?.move?.cell] : []);
  board.mark("stuck", clashes.length ? [] : (stuck?.cells ?? []));
  board.mark("spoiler", clashes.length ? [] : [spoilerOf(game, solutions)?.cell]);
  part(".board").ariaBusy = asked && !fresh;
  agent.draw(asked);
  agent.explain(pointed);

  const [ending, text] = order ? ["", "Making a puzzle…"] : status(game, checks, solutions);
  part(".status").dataset.ending = ending;
  part(".status").ariaBusy = !order && !(checks.fresh && solutions.fresh);
  write(part(".status"), text);
  write(part("h2"), game.grid === "9x9" ? game.title : `${game.title} · ${gridName(game.grid)}`);
  part(".undo").ariaDisabled = !(order || game.steps.length || games.last);
  if (part(".pad").children.length !== board.rows + 1) drawPad();
}

function drawPad() {
  const key = (digit, text) => make("button", { onclick: () => type(board.cursor, digit) }, text);
  const digits = Array.from({ length: board.rows }, (_, at) => key(at + 1, symbol(at + 1)));
  part(".pad").replaceChildren(...digits, key(0, "Erase"));
  write(part(".keys"), board.rows > 9 ? `1 to 9, A to ${symbol(board.rows)}` : `1 to ${board.rows}`);
}

function gridName(name) {
  return name.replace("/", " ");
}

// Small grids have no hard puzzles, and the hardest large ones would take too long to make.
function offerLevels() {
  const { levels } = gridOf(settings.draft);
  for (const option of fields.level.options) option.disabled = !levels.includes(option.value);
  if (!levels.includes(fields.level.value)) fields.level.value = levels.at(-1);
}

async function read({ text, grid }) {
  return { grid: grid.value, ...(await ask("sudoku/read", { text: text.value, grid: grid.value })) };
}

const openDialog = pasteDialog(part("dialog"), read, ({ grid, givens, more }) => {
  const title = more ? "The first of the pasted puzzles" : "Pasted puzzle";
  fields.grid.value = grid;
  offerLevels();
  start({ ...settings.take(true), title, givens });
});

for (const select of section.querySelectorAll("[name=grid]")) {
  select.append(...setup.grids.map(({ name }) => new Option(gridName(name), name)));
}
fields.level.append(...setup.levels.map((level) => new Option(capital(level), level)));
settings.show(games.now);
form.onsubmit = (event) => {
  event.preventDefault();
  newPuzzle();
};
fields.paste.onclick = () => fields.seed.reportValidity() && openDialog({ grid: fields.grid.value });
fields.empty.onclick = () => fields.seed.reportValidity() && start(emptyBoard(settings.take(true)));
fields.again.onclick = () => start(games.now);
part(".pad").onmousedown = (event) => event.preventDefault(); // the board keeps the keyboard
part(".undo").onclick = undo;
pilot.connect(part(".agent"), agentMove);

export default {
  grid: board,
  commands: { u: undo, n: newPuzzle },
  cellKey,
  enter,
  leave: () => pilot.stop(),
};
