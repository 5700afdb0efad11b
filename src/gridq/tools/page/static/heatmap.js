// An agent's board. One move changes nearly every colour, and restyling so many elements is slow,
// so it paints on a canvas. The empty cells above that serve the pointer and screen readers.
import { Grid } from "./grid.js";
import { make } from "./widgets.js";

const PLAIN = {
  open: { backgroundColor: "#fff", color: "#55616f" },
  hidden: { backgroundColor: "#c3ccd8" },
};
const LEGIBLE = 28; // pixels; a smaller cell shows its value by colour alone
const SMALLEST_TYPE = 11; // pixels

export class Heatmap extends Grid {
  constructor(...rest) {
    super(...rest);
    this.canvas = make("canvas", { ariaHidden: true });
    this.outline = make("div", { className: "frame", hidden: true });
    this.pen = this.canvas.getContext("2d");
    this.observer = new ResizeObserver(([{ contentRect }]) => this.fit(contentRect.width));
  }

  resize(rows, columns) {
    if (rows === this.rows && columns === this.columns) return;
    super.resize(rows, columns);
    this.element.append(this.canvas, this.outline);
    this.size = 0; // until it has been laid out
    this.observer.disconnect();
    this.observer.observe(this.element);
  }

  fit(width) {
    this.size = Math.round(width / this.columns);
    this.scale = devicePixelRatio;
    this.canvas.width = this.pixels(this.size * this.columns);
    this.canvas.height = this.pixels(this.size * this.rows);
    Object.assign(this.pen, { textAlign: "center", textBaseline: "middle" });
    this.drawn = [];
    this.font = "";
    this.draw(this.look);
  }

  pixels(length) {
    return Math.round(length * this.scale);
  }

  draw(look) {
    super.draw((this.look = look));
  }

  paint(cell, { kind, text = "", colours }) {
    const { pen, size } = this;
    if (!size) return;
    const { backgroundColor, color } = colours ?? PLAIN[kind.split(" ")[0]];
    const left = this.pixels(size * (cell % this.columns));
    const top = this.pixels(size * Math.floor(cell / this.columns));
    const side = this.pixels(size - 1);
    pen.fillStyle = backgroundColor;
    pen.fillRect(left, top, side, side);
    if (text === "" || (colours && size < LEGIBLE)) return;
    const height = colours ? Math.max(size * 0.33, SMALLEST_TYPE) : size * 0.56;
    const font = `${this.pixels(height)}px system-ui, sans-serif`;
    if (font !== this.font) pen.font = this.font = font; // which is slow to set
    pen.fillStyle = color;
    pen.fillText(text, left + side / 2, top + side * 0.54, side - 2);
  }

  // Draws a frame round a block of cells, given in row order. Off-board ones are negative.
  frame(cells) {
    const inside = cells.filter((cell) => cell >= 0);
    this.outline.hidden = !inside.length;
    if (!inside.length) return;
    const [first, last] = [inside[0], inside.at(-1)];
    const [top, left] = [Math.floor(first / this.columns), first % this.columns];
    const height = Math.floor(last / this.columns) - top + 1;
    const width = (last % this.columns) - left + 1;
    for (const [side, size] of Object.entries({ top, left, height, width })) {
      this.outline.style[side] = `calc(${size} * var(--cell))`;
    }
  }
}
