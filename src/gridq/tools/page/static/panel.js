// One Minesweeper agent's card: its next move, the numbers behind it, and a table's window.
import { Heatmap } from "./heatmap.js";
import { brief, deciding, LAYERS, Parts, spanOf } from "./parts.js";
import { ask, Follower, warn } from "./server.js";
import { recall, remember } from "./storage.js";
import {
  about,
  count,
  drawLegend,
  falls,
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
const FIRST_CLICK = "The first click is safe anywhere, whatever risk these numbers allow for.";

export const openLook = (shown) => ({ kind: `open n${shown}`, text: shown || "", label: shown });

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
      () => this.draw(),
    );
    this.parts = new Parts(this.part(".parts"), `${this.grid.id} layer`, () => this.draw());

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

  // The cells to open for its next move: the ringed one. Nothing, if it has no move.
  async move(wanted) {
    const answer = await this.thoughts.current(wanted);
    return answer && [answer.move];
  }

  // The same, but all the cells that it is sure of, and without waiting for its numbers.
  async plan() {
    const answer = await ask("minesweeper/plan", this.question()).catch((error) => warn(error.message));
    return answer?.cells;
  }

  // Its last numbers for each cell, by name. The truth is empty until this position's has come.
  get layers() {
    const [own, { known, wins }] = [this.thoughts.answer?.layers, this.desk];
    return own ? { ...own, ...(known && { truth: wins ?? [] }) } : {};
  }

  follow() {
    const name = recall(`agent ${this.slot}`, FIRST_AGENTS[this.slot]); // both views share these
    const another = name !== this.name;
    if (another) this.introduce(name);
    if (another || !this.question()) this.thoughts.forget();
    this.draw();
    this.thoughts.current();
  }

  introduce(name) {
    this.name = name;
    this.parts.chosen = null;
    pickAgent(this.select, name, "");
    this.card.classList.toggle("empty", !this.select.value);
    this.part(".window").hidden = true;
    write(this.part(".about"), about(name));
  }

  // Until the agent has caught up, its last values stay, faded, so that nothing flickers.
  draw() {
    const { rows, columns, view } = this.desk.position;
    const { fresh, answer, error } = this.thoughts;
    const layer = this.parts.shown(this.layers) ?? "values";
    const values = view.map((_, cell) => this.layers[layer]?.[cell] ?? null);
    const [span, format] = [spanOf(layer, values), LAYERS[layer]];
    this.card.ariaBusy = !fresh;
    this.grid.resize(rows, columns);
    this.grid.draw((cell) => {
      const value = values[cell];
      if (view[cell] !== HIDDEN) return openLook(view[cell]);
      if (value === null) return { kind: "hidden", label: "no value" };
      const colours = shade(value, span);
      return { kind: "valued", text: format.brief(value), label: format.full(value), colours };
    });
    drawLegend(this.part(".legend"), span, format.full);

    const move = this.answer?.move;
    const verb = this.desk.lost ? "It would have opened" : "Next move:";
    const said = answer ? `${verb} ${place(move, columns)}` : error || this.desk.idle;
    this.grid.mark("move", [move]);
    this.card.classList.toggle("aside", layer !== deciding(this.layers));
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

  // The numbers of the next move, and of the cell that is pointed at.
  explain() {
    const { answer, desk } = this;
    if (!answer && this.thoughts.answer) return this.grid.frame([]); // the rest fades
    const cell = desk.chosen ?? answer?.move;
    const found = answer?.windows?.[cell];
    this.parts.draw(this.layers, answer?.move, desk.chosen, desk.position.columns);
    write(this.part(".remark"), answer ? sentences(this.whyRinged(), this.untried(cell)) : "");
    write(this.part(".cost"), answer ? desk.costOf(answer.move) : "");
    this.part(".window").classList.toggle("unseen", !found);
    this.grid.frame(found?.cells ?? []);
    if (found) this.drawWindow(found, cell);
  }

  // What the colours alone do not say about the ring.
  whyRinged() {
    const { by_rule, layers, move, ties } = this.answer;
    const { columns, first_click, view } = this.desk.position;
    if (by_rule) return "When the first click opens an area, a rule picks that click.";
    const layer = deciding(layers);
    const values = layers[layer];
    const [name, best] = [LAYERS[layer].name.toLowerCase(), range(values)?.[1]];
    if (best !== undefined && falls(values[move], best)) {
      return `It does not play its own best ${name}, which is in ${place(values.indexOf(best), columns)}.`;
    }
    if (this.parts.shown(this.layers) !== layer) {
      return `The dashed ring is its move, which goes by its ${name}, not by these numbers.`;
    }
    if (first_click !== "none" && Math.max(...view) === HIDDEN) return FIRST_CLICK;
    if (values.some((value, cell) => value === null && layers.values[cell] !== null)) {
      return "It weighs only the coloured cells against each other.";
    }
    return ties > 1 && `It picked at random among ${ties} cells that tie.`;
  }

  untried(cell) {
    const { layers, start_value, windows } = this.answer;
    const found = windows?.[cell];
    const tries = found?.tries?.[found.cells.indexOf(cell)];
    const never = tries === undefined ? layers.values[cell] === start_value : !tries;
    return never && `Values start at ${brief(start_value)}, so this one may never have been tried.`;
  }

  drawWindow({ cells, values, key, known, updates }, cell) {
    const { view } = this.desk.position;
    const span = range(this.answer.layers.values);
    const format = cells.length > 9 ? brief : number;
    this.part(".tiles").replaceChildren(
      ...cells.map((each, at) => {
        if (each < 0) return tile("", null, span, "off");
        if (view[each] !== HIDDEN) return tile(view[each], null, span, "open");
        const [value, own] = [values?.[at] ?? null, each === cell ? " pointed" : ""];
        return tile(value === null ? "?" : format(value), value, span, `hidden${own}`);
      }),
    );
    const chose = cell === this.answer.move;
    write(this.part(".window b"), chose ? "The window it used" : "The window behind it");
    write(this.part(".window code"), key);
    write(
      this.part(".window p span"),
      known ? `Updated ${count(updates, "time")}` : "Unknown: training never saw it",
    );
  }
}
