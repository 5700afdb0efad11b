// One Minesweeper agent's card: its values, its next move, and a table's window.
import { Heatmap } from "./heatmap.js";
import { Follower } from "./server.js";
import { recall, remember } from "./storage.js";
import {
  about,
  capital,
  count,
  drawLegend,
  listAgents,
  number,
  pickAgent,
  place,
  range,
  sentences,
  shade,
  tile,
  write,
} from "./widgets.js";

export const HIDDEN = -1;
export const FIRST_AGENTS = ["minesweeper-tabular", "minesweeper-dqn", "minesweeper-lookahead"];
const NOTICEABLE = 0.005; // a gap between two values that the board shows

// On an untouched board the first-click setting gives every value, whatever an agent thinks.
const isOpening = (answer) => answer?.opening_risk !== undefined;
export const openLook = (shown) => ({ kind: `open n${shown}`, text: shown || "", label: shown });
const brief = (value) => number(value, 2).replace(".00", "").replace(/^(−?)0\./, "$1.");

export class Panel {
  constructor(desk, slot) {
    this.card = document.getElementById("panel").content.firstElementChild.cloneNode(true);
    this.part = (selector) => this.card.querySelector(selector);
    Object.assign(this, { desk, slot, select: this.part("select") });
    this.grid = new Heatmap(this.part(".board"), `Values of agent ${slot + 1}`, {
      onPoint: (cell) => desk.point(cell),
    });
    this.thoughts = new Follower(
      "minesweeper/think",
      () => this.question(),
      () => this.hear(),
    );

    this.select.ariaLabel = `Agent ${slot + 1}`;
    this.select.append(new Option("No agent", ""));
    listAgents(this.select, "minesweeper");
    this.select.onchange = () => {
      desk.handlers.onPick?.();
      remember(`agent ${slot}`, this.select.value);
      this.follow();
    };
  }

  question() {
    const { position, idle } = this.desk;
    return this.select.value && !idle ? { ...position, agent: this.select.value } : null;
  }

  // What it thinks of the position on show, once it has said.
  get answer() {
    return this.thoughts.fresh ? this.thoughts.answer : null;
  }

  follow() {
    const name = recall(`agent ${this.slot}`, FIRST_AGENTS[this.slot]); // both views share these
    const another = name !== this.name;
    if (another) this.introduce(name);
    if (another || !this.question()) this.thoughts.forget();
    this.draw();
    this.thoughts.current();
  }

  hear() {
    const { answer } = this.thoughts;
    if (isOpening(answer)) answer.values.fill(-answer.opening_risk);
    this.draw();
  }

  introduce(name) {
    this.name = name;
    pickAgent(this.select, name, "");
    this.card.classList.toggle("empty", !this.select.value);
    this.part(".window").hidden = true;
    write(this.part(".about"), about(name));
  }

  // Until the agent has caught up, its last values stay, faded, so that nothing flickers.
  draw() {
    const { rows, columns, view } = this.desk.position;
    const { fresh, answer, error } = this.thoughts;
    const values = view.map((_, cell) => answer?.values[cell] ?? null);
    const span = isOpening(answer) ? [-1, 0] : range(values);
    this.card.ariaBusy = !fresh;
    this.grid.resize(rows, columns);
    this.grid.draw((cell) => {
      const value = values[cell];
      if (view[cell] !== HIDDEN) return openLook(view[cell]);
      if (value === null) return { kind: "hidden", label: "no value" };
      const colours = shade(value, span);
      return { kind: "valued", text: brief(value), label: number(value), colours };
    });
    drawLegend(this.part(".legend"), span);

    const move = this.answer?.plan[0];
    const verb = this.desk.lost ? "It would have opened" : "Next move:";
    const said = answer ? `${verb} ${place(move, columns)}` : error || this.desk.idle;
    this.grid.mark("move", [move]);
    this.part(".next").classList.toggle("problem", fresh && Boolean(error));
    write(this.part(".next"), fresh ? said : "Thinking…");
    if (answer) this.describe(answer);
    this.explain();
    this.desk.compare();
  }

  describe({ aid, own_rewards, windows }) {
    const paid = own_rewards && Object.entries(own_rewards).map((pair) => pair.join(" "));
    const scale = paid && `Its values follow rewards of its own: ${paid.join(", ")}.`;
    write(this.part(".about"), sentences(about(this.name, aid), scale));
    // The window keeps its room even while it is not shown, so that no button moves.
    const cells = windows?.find(Boolean)?.cells;
    this.part(".window").hidden = !cells;
    if (cells) this.part(".window").dataset.side = Math.sqrt(cells.length);
  }

  // The numbers for the cell that is pointed at, or else for the next move.
  explain() {
    const { answer } = this;
    if (!answer && this.thoughts.answer) return this.grid.frame([]); // the rest fades
    const cell = this.desk.chosen ?? answer?.plan[0];
    const value = answer?.values[cell] ?? null;
    const worth = value === null ? "has no value" : `is worth ${number(value)}`;
    const found = isOpening(answer) ? null : answer?.windows?.[cell];
    const name = answer && capital(place(cell, this.desk.position.columns));
    write(this.part(".readout"), answer ? `${name} ${worth}` : "");
    write(this.part(".remark"), answer ? this.remark(cell, value) : "");
    this.part(".window").classList.toggle("unseen", !found);
    this.grid.frame(found?.cells ?? []);
    if (found) this.drawWindow(found, cell);
  }

  // What the numbers alone would hide.
  remark(cell, value) {
    const { opening_risk, plan, ties, start_value, values, windows } = this.answer;
    if (opening_risk === 0) return "The first click is safe anywhere, so every cell shows 0.";
    if (opening_risk) return "The first click may be a mine, so every cell shows that chance.";
    const found = windows?.[cell];
    const untried = found?.tries ? !found.tries[found.cells.indexOf(cell)] : value === start_value;
    const move = cell === plan[0];
    const second = move && value !== null && value < range(values)[1] - NOTICEABLE;
    return sentences(
      move && ties > 1 && `It picked at random among ${ties} cells that tie.`,
      untried && `Values start at ${brief(start_value)}, so this one may never have been tried.`,
      second && "This is not its top value: it weighs more than these values.",
    );
  }

  drawWindow({ cells, values, key, known, updates }, cell) {
    const { view } = this.desk.position;
    const span = range(this.answer.values);
    const format = cells.length > 9 ? brief : number;
    this.part(".tiles").replaceChildren(
      ...cells.map((each, at) => {
        if (each < 0) return tile("", null, span, "off");
        if (view[each] !== HIDDEN) return tile(view[each], null, span, "open");
        const [value, own] = [values?.[at] ?? null, each === cell ? " pointed" : ""];
        return tile(value === null ? "?" : format(value), value, span, `hidden${own}`);
      }),
    );
    const chose = cell === this.answer.plan[0];
    write(this.part(".window b"), chose ? "The window it used" : "The window behind it");
    write(this.part(".window code"), key);
    write(
      this.part(".window p span"),
      known ? `Updated ${count(updates, "time")}` : "Unknown: training never saw it",
    );
  }
}
