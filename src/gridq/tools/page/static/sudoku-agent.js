// The Sudoku agent's card: its next move, its values, and the moves that it has made.
import { Follower } from "./server.js";
import { recall, remember } from "./storage.js";
import { digitsOf, fatalMoves, gridOf, movesOf, symbol, valuesIn } from "./sudoku-board.js";
import {
  about,
  capital,
  drawLegend,
  falls,
  listAgents,
  make,
  number,
  pickAgent,
  place,
  range,
  sentences,
  shortName,
  tile,
  write,
} from "./widgets.js";

const ENDINGS = {
  complete: "The board is complete.",
  "dead end": "No move: under its strict rules, a dead end ends the game.",
  "out of time": "No move: it has used all the moves that its rules allow.",
};

export class SudokuAgent {
  // The handlers hear of a change of agent, a press of Values, and an answer from the server.
  constructor(card, games, { onPick, onShow, onAnswer }) {
    this.part = (selector) => card.querySelector(selector);
    Object.assign(this, { card, games, select: this.part("select"), logged: [] });
    this.showsValues = recall("sudoku values", false);
    this.thoughts = new Follower("sudoku/think", () => this.question(), onAnswer);
    const pick = () => ({ agent: this.name, grid: games.now.grid });
    this.traits = new Follower("sudoku/agent", pick, onAnswer);

    listAgents(this.select, "sudoku");
    this.select.onchange = () => {
      remember("sudoku agent", this.name === games.now.suited ? null : this.name);
      this.pick();
      onPick();
    };
    this.pick();
    this.part(".show").onclick = () => {
      remember("sudoku values", (this.showsValues = !this.showsValues));
      this.thoughts.forget();
      onShow();
    };
  }

  // The agent that suits the board, for as long as the user has not chosen another.
  pick() {
    const { suited } = this.games.now;
    pickAgent(this.select, recall("sudoku agent", suited), suited);
    this.thoughts.forget();
    this.traits.forget();
  }

  get name() {
    return this.select.value;
  }

  get steps() {
    return movesOf(this.games.now).filter((step) => step.agent === this.name);
  }

  // What it ranks its moves by, if that is to be shown.
  get preferences() {
    return (this.showsValues && this.thoughts.answer?.preferences) || null;
  }

  // Values can take far longer than a move, so it asks only for those that will be shown.
  question() {
    const { grid, givens, seed } = this.games.now;
    const [board, numbers] = [digitsOf(this.games.now), this.showsValues];
    const [moves, fatal] = [this.steps.length, fatalMoves(this.games.now)];
    return { agent: this.name, grid, givens, seed, board, moves, fatal, numbers };
  }

  describe(move) {
    return `${symbol(move.digit)} in ${place(move.cell, gridOf(this.games.now).size)}`;
  }

  // `asked` says whether anyone is waiting for its move.
  draw(asked) {
    const { fresh, answer, error } = this.thoughts;
    const move = fresh && answer?.move;
    const problem = (this.traits.fresh && this.traits.error) || (fresh && error);
    const { suited } = this.games.now;
    const next = !fresh ? "Thinking…" : move && `Next move: ${this.describe(move)}`;
    const ending = fresh && ENDINGS[answer?.ending];
    this.card.ariaBusy = asked && !fresh;
    this.part(".next").classList.toggle("problem", Boolean(problem));
    write(this.part(".next"), problem || ending || (asked && next) || "");
    write(this.part(".remark"), move && asked ? this.remark(answer) : "");
    this.part(".show").ariaPressed = this.showsValues;
    this.part(".values").hidden = !this.showsValues;
    drawLegend(this.part(".legend"), this.preferences && range(this.preferences));
    const { aid, strict } = this.traits.answer ?? {};
    const rules = strict ? "It never overwrites a digit." : "It may overwrite any digit but a given.";
    const better = this.name !== suited && `The usual agent for this board is ${shortName(suited)}.`;
    write(this.part(".about"), sentences(about(this.name, aid), this.traits.answer && rules, better));
    this.drawLog();
  }

  remark({ forced, move, preferences }) {
    if (forced) return `The move is forced: ${forced}. A rule plays it, and no value is used.`;
    if (!preferences) return "";
    const own = valuesIn(preferences, move.cell, gridOf(this.games.now).size)[move.digit - 1];
    const second = falls(own, range(preferences)?.[1]);
    return second ? "This move is not its best: it adds noise, so that its games differ." : "";
  }

  // The numbers of the cell that is pointed at, or else of the next move's.
  explain(pointed) {
    const { size } = gridOf(this.games.now);
    const { move, values } = this.thoughts.answer ?? {};
    const cell = pointed ?? move?.cell;
    const span = this.preferences && range(this.preferences);
    const title = values ? "Preferences, and below them values," : "Values";
    write(this.part(".readout"), span ? `${title} in ${place(cell, size)}` : "");
    this.part(".tiles").classList.toggle("unseen", !span);
    const text = (value) => (value === null ? "–" : number(value));
    const ranks = span ? valuesIn(this.preferences, cell, size) : Array(size).fill(null);
    this.part(".tiles").replaceChildren(
      ...ranks.map((rank, at) => {
        const element = tile(text(rank), rank, span);
        element.prepend(make("b", {}, symbol(at + 1)));
        if (span && values) element.append(make("i", {}, text(valuesIn(values, cell, size)[at])));
        return element;
      }),
    );
  }

  // This agent's moves alone. Rewards are shown under the reference rules, which learn from them.
  drawLog() {
    const { steps } = this;
    const log = this.part(".log");
    let kept = 0;
    while (kept < steps.length && steps[kept] === this.logged[kept]) kept++;
    while (log.children.length > kept) log.firstChild.remove();
    for (const step of steps.slice(kept)) log.prepend(this.entry(step, log.children.length + 1));
    this.logged = steps;

    const total = steps.reduce((sum, step) => sum + step.reward, 0);
    const refused = steps.filter((step) => step.refused.length).length;
    const paid = steps.some((step) => !step.strict);
    write(this.part(".whose"), `Moves of ${shortName(this.name)}`);
    write(this.part(".total"), paid ? `${refused} refused · total reward ${number(total, 0)}` : "");
  }

  entry(step, at) {
    const { reward, refused, strict, why, notes = [] } = step;
    const charged = strict ? "" : ` (${refused.join(", ")})`;
    const refusal = refused.length && `Refused: ${why}${charged}`;
    const remarks = [refusal, ...notes.map(capital)].filter(Boolean);
    return make(
      "li",
      { className: refused.length ? "refused" : "" },
      make("span", {}, `${at}.`),
      make("span", {}, this.describe(step), ...remarks.map((text) => make("small", {}, ` ${text}`))),
      make("span", {}, strict ? "" : number(reward, 0)),
    );
  }
}
