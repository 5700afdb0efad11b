// The Sudoku agent's card: its next move, its values, and the moves that it has made.
import { Follower } from "./server.js";
import { recall, remember } from "./storage.js";
import { digitsOf, gridOf, movesOf, symbol, valuesIn } from "./sudoku-board.js";
import {
  about,
  capital,
  drawLegend,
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

  get values() {
    return (this.showsValues && this.thoughts.answer?.values) || null;
  }

  // Values can take far longer than a move, so it asks only for those that will be shown.
  question() {
    const { grid, givens, seed } = this.games.now;
    const [board, values] = [digitsOf(this.games.now), this.showsValues ? "used" : "none"];
    return { agent: this.name, grid, givens, seed, board, moves: this.steps.length, values };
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
    drawLegend(this.part(".legend"), this.values && range(this.values));
    const { aid, strict } = this.traits.answer ?? {};
    const rules = strict ? "It never overwrites a digit." : "It may overwrite any digit but a given.";
    const better = this.name !== suited && `The usual agent for this board is ${shortName(suited)}.`;
    write(this.part(".about"), sentences(about(this.name, aid), this.traits.answer && rules, better));
    this.drawLog();
  }

  remark({ forced, move, values }) {
    if (forced) return `The move is forced: ${forced}. A rule plays it, and no value is used.`;
    if (!values) return "";
    const [low, high] = range(values) ?? [];
    const value = valuesIn(values, move.cell, gridOf(this.games.now).size)[move.digit - 1];
    const second = high - value > 0.001 * Math.min(high - low, 1) + 1e-4;
    return second ? "This is not its top value: it draws at random among its good moves." : "";
  }

  // The values of the cell that is pointed at, or else of the next move's.
  explain(pointed) {
    const { size } = gridOf(this.games.now);
    const cell = pointed ?? this.thoughts.answer?.move?.cell;
    const span = this.values && range(this.values);
    write(this.part(".readout"), span ? `Values in ${place(cell, size)}` : "");
    this.part(".tiles").classList.toggle("unseen", !span);
    const values = span ? valuesIn(this.values, cell, size) : Array(size).fill(null);
    this.part(".tiles").replaceChildren(
      ...values.map((value, at) => {
        const element = tile(value === null ? "–" : number(value), value, span);
        element.prepend(make("b", {}, symbol(at + 1)));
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
