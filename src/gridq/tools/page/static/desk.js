// A Minesweeper board, and beside it three agents that look at the same position.
import { Grid } from "./grid.js";
import { FIRST_AGENTS, HIDDEN, Panel } from "./panel.js";
import { Follower } from "./server.js";
import { loss, make, number, place, range, shortName, write } from "./widgets.js";

const NARROW = 16; // columns, up to which four boards fit side by side on a laptop

export class Desk {
  // `handlers` are the main board's, `onPick()` hears of a change of agent, and `onTruth()` of the
  // true chances of winning.
  constructor(element, label, handlers) {
    const card = element.querySelector(".card");
    Object.assign(this, { element, handlers, pointed: null });
    this.grid = new Grid(card.querySelector(".board"), label, {
      ...handlers,
      onPoint: (cell) => this.point(cell),
    });
    this.truth = new Follower(
      "minesweeper/truth",
      () => (this.idle ? null : this.position),
      () => this.hearTruth(),
    );
    this.panels = FIRST_AGENTS.map((_, slot) => new Panel(this, slot));
    this.table = element.querySelector(".compared");
    this.table.append(
      make("caption"),
      ...this.panels.map(() => make("tr", {}, make("th", { scope: "row" }), make("td"))),
    );
    const [first, ...rest] = this.panels.map((panel) => panel.card);
    // In pairs, so that the four boards wrap as 4, 2 or 1 to a row.
    const pair = (...cards) => make("div", { className: "pair" }, ...cards);
    element.replaceChildren(pair(card, first), pair(...rest));
  }

  // `position` holds all that an agent is told. If `idle` gives a reason, none is asked.
  show(position, { idle = "", lost = false } = {}) {
    Object.assign(this, { position, idle, lost });
    if (!(this.pointed < position.view.length)) this.pointed = null;
    this.element.style.setProperty("--columns", position.columns);
    this.element.classList.toggle("wide", position.columns > NARROW);
    this.grid.resize(position.rows, position.columns);
    for (const panel of this.panels) panel.follow();
    this.truth.current();
    this.element.classList.toggle("reckoning", !this.truth.fresh && this.truth.answer?.wins !== null);
  }

  // Each cell's true chance of winning, once it has come, on a board that is small enough.
  get wins() {
    return (this.truth.fresh && this.truth.answer?.wins) || null;
  }

  // Whether this game has true chances, even if those of this position have not come yet.
  get known() {
    return Boolean(this.truth.answer?.wins);
  }

  hearTruth() {
    this.element.classList.toggle("reckoning", !this.truth.fresh);
    if (this.truth.answer) this.element.classList.toggle("known", this.known);
    for (const panel of this.panels) panel.draw();
    this.handlers.onTruth?.();
  }

  costOf(cell) {
    return this.wins ? `That ${loss(this.wins[cell], range(this.wins)[1])}.` : "";
  }

  // Before another game is shown.
  forget() {
    for (const panel of this.panels) panel.thoughts.forget();
    this.truth.forget();
  }

  // The hidden cell that is pointed at, if any.
  get chosen() {
    return this.position.view[this.pointed] === HIDDEN ? this.pointed : null;
  }

  // Every agent's value for one cell: the one pointed at, or else the first agent's next move.
  compare() {
    const cell = this.chosen ?? this.panels.find((panel) => panel.answer)?.answer.move;
    const useful = cell !== undefined && this.panels.some((panel) => panel.question());
    this.table.classList.toggle("unseen", !useful);
    write(this.table.caption, `Values of ${place(cell ?? 0, this.position.columns)}`);
    this.panels.forEach(({ select, thoughts, answer }, slot) => {
      const [row, value] = [this.table.rows[slot], answer?.layers.values[cell] ?? null];
      row.hidden = !select.value;
      write(row.cells[0], shortName(select.value));
      write(row.cells[1], !thoughts.fresh ? "…" : value === null ? "none" : number(value));
    });
  }

  point(cell) {
    if (!this.position) return;
    this.pointed = cell;
    for (const { grid } of [this, ...this.panels]) grid.mark("pointed", [cell]);
    for (const panel of this.panels) panel.explain();
    this.compare();
    this.handlers.onPoint?.();
  }
}
