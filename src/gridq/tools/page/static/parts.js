// The numbers behind an agent's move, as a table. A row's button puts its numbers on the board.
import { make, number, percent, range, share, write } from "./widgets.js";

// A bare whole number is exact, as an untried zero or a certain mine is.
export function brief(value) {
  const whole = Number.isInteger(value) ? "$1" : "≈$1";
  return number(value, 2).replace(/^(.*)\.00$/, whole).replace(/^(−?)0\./, "$1.");
}

const SCORE = { full: number, brief };
const CHANCE = { full: share, brief: (chance) => percent(chance, 0) };
export const LAYERS = {
  preferences: { ...SCORE, name: "Preference", title: "What it ranks its moves by" },
  values: { ...SCORE, name: "Value", title: "The reward that it expects; a mine usually pays −1" },
  risk: { ...CHANCE, name: "Risk", title: "Its chance of a mine here", low: true },
  win_if_safe: { ...CHANCE, name: "Wins if safe", title: "Its chance of winning, if this is safe" },
  truth: { ...CHANCE, name: "Truly wins", title: "The true chance of winning, with best play" },
};

// The layer that the agent's move follows.
export const deciding = (layers) => ["preferences", "values"].find((layer) => layer in layers);

// [worst, best], or null if there are no numbers.
export const spanOf = (layer, values) => (LAYERS[layer].low ? range(values)?.reverse() : range(values));

export class Parts {
  constructor(table, group, onChoose) {
    Object.assign(this, { table, chosen: null });
    this.head = make("tr", {}, make("td"), make("th", {}, "Its move"), make("th"));
    this.rows = Object.entries(LAYERS).map(([layer, { name, title }]) => {
      const radio = make("input", { type: "radio", name: group });
      radio.onchange = () => {
        this.chosen = layer;
        onChoose();
      };
      const label = make("th", { scope: "row" }, make("label", { title }, radio, name));
      return { layer, radio, row: make("tr", { hidden: true }, label, make("td"), make("td")) };
    });
    table.append(this.head, ...this.rows.map(({ row }) => row));
  }

  // The layer that is on the board: the one that decides, unless the user has chosen another.
  shown(layers) {
    return this.chosen in layers ? this.chosen : deciding(layers);
  }

  // Beside the move's numbers stand those of `cell`, which may be null.
  draw(layers, move, cell, columns) {
    const name = `(${Math.floor(cell / columns) + 1}, ${(cell % columns) + 1})`;
    this.table.classList.toggle("unseen", !this.shown(layers));
    if (!this.shown(layers)) return;
    write(this.head.cells[2], cell === null ? "" : name);
    for (const { layer, radio, row } of this.rows) {
      row.hidden = !layers[layer];
      radio.checked = layer === this.shown(layers);
      [move, cell].forEach((at, column) => {
        const value = layers[layer]?.[at] ?? null;
        const missing = layers[layer]?.length ? "none" : "…";
        const text = value === null ? missing : LAYERS[layer].full(value);
        write(row.cells[column + 1], at === null ? "" : text);
      });
    }
  }
}
