// A board of cells that a mouse, a finger and the keyboard can point at. It redraws only the
// cells that changed.
import { make, place, tile } from "./widgets.js";

const ARROWS = { arrowup: [-1, 0], arrowdown: [1, 0], arrowleft: [0, -1], arrowright: [0, 1] };
const HOLD = 450; // milliseconds that make a touch a long press
const grids = new Map(); // by element

export const gridAt = (element) => grids.get(element);

export class Grid {
  // Handlers: `onPoint(cell or null)`, `onPress(cell, mouse event)`, and `onHold(cell)`.
  constructor(parent, label, { onPoint, onPress, onHold }) {
    this.element = make("div", { className: "grid", role: "grid", tabIndex: 0, ariaLabel: label });
    parent.append(this.element);
    grids.set(this.element, this);
    Object.assign(this, { id: `grid${grids.size}`, cells: [], marks: {}, cursor: 0, onPoint });

    const cellOf = (event) => this.cells.indexOf(event.target.closest("[role=gridcell]"));
    const byKeyboard = () => (this.element.matches(":focus-visible") ? this.cursor : null);
    // A finger does not hover: the cell that it taps stays pointed at.
    const hovers = (event) => event.pointerType !== "touch";
    let timer, held;
    Object.assign(this.element, {
      onpointerover: (event) => hovers(event) && cellOf(event) >= 0 && onPoint(cellOf(event)),
      onpointerleave: (event) => (hovers(event) ? onPoint(byKeyboard()) : clearTimeout(timer)),
      onfocus: () => byKeyboard() !== null && this.moveTo(this.cursor),
      // A tap on another board has pointed at its cell by now.
      onblur: (event) => gridAt(event.relatedTarget) || onPoint(null),
      oncontextmenu: (event) => event.preventDefault(),
      onpointerdown: (event) => {
        clearTimeout(timer);
        held = false;
        if (hovers(event) || !onHold || cellOf(event) < 0) return;
        timer = setTimeout(() => {
          held = true;
          onHold(cellOf(event));
        }, HOLD);
      },
      // Not `pointerdown`, which a finger also sends when it only means to scroll.
      onmousedown: (event) => {
        if (event.button === 1) event.preventDefault();
        if (held || cellOf(event) < 0) return;
        this.moveTo(cellOf(event), false);
        onPress?.(this.cursor, event);
      },
    });
  }

  // Moves the cursor by an arrow key, Home or End. False for any other key.
  walk(key) {
    const step = { ...ARROWS, home: [0, -this.columns], end: [0, this.columns] }[key];
    if (!step) return false;
    const within = (at, size) => Math.min(Math.max(at, 0), size - 1);
    const row = within(Math.floor(this.cursor / this.columns) + step[0], this.rows);
    this.moveTo(row * this.columns + within((this.cursor % this.columns) + step[1], this.columns));
    return true;
  }

  moveTo(cell, scroll = true) {
    this.cursor = cell;
    this.mark("cursor", [cell]);
    this.element.setAttribute("aria-activedescendant", this.cells[cell].id);
    if (scroll) this.cells[cell].scrollIntoView({ block: "nearest", inline: "nearest" });
    this.onPoint(cell);
  }

  // The cells on the line between two mouse events. A quick drag sends few events.
  between(from, to) {
    const { left, top, width } = this.element.getBoundingClientRect();
    const size = (width - 1) / this.columns;
    const [across, down] = [to.clientX - from.clientX, to.clientY - from.clientY];
    const steps = Math.ceil((4 * Math.hypot(across, down)) / size);
    return Array.from({ length: steps }, (_, step) => [
      Math.floor((from.clientY + (down * (step + 1)) / steps - top - 1) / size),
      Math.floor((from.clientX + (across * (step + 1)) / steps - left - 1) / size),
    ])
      .filter(([row, column]) => row >= 0 && row < this.rows && column >= 0 && column < this.columns)
      .map(([row, column]) => row * this.columns + column);
  }

  resize(rows, columns) {
    if (rows === this.rows && columns === this.columns) return;
    Object.assign(this, { rows, columns, cursor: 0, marks: {}, drawn: [] });
    this.cells = Array.from({ length: rows * columns }, (_, cell) =>
      make("div", { role: "gridcell", id: `${this.id}-${cell}` }),
    );
    this.element.replaceChildren(
      ...Array.from({ length: rows }, (_, row) =>
        make("div", { role: "row" }, ...this.cells.slice(row * columns, (row + 1) * columns)),
      ),
    );
    this.element.style.setProperty("--columns", columns);
    this.element.style.setProperty("--rows", rows);
    this.mark("cursor", [0]);
  }

  // `look(cell)` gives {kind, label}, and any of: text, colours, and tiles (arguments of `tile`).
  draw(look) {
    this.cells.forEach((element, cell) => {
      const wanted = look(cell);
      const signature = JSON.stringify(wanted);
      if (this.drawn[cell] === signature) return;
      this.drawn[cell] = signature;
      element.ariaLabel = `${place(cell, this.columns)}: ${wanted.label}`;
      this.paint(cell, wanted);
    });
  }

  paint(cell, { kind, text = "", colours, tiles = [] }) {
    const element = this.cells[cell];
    element.dataset.kind = kind;
    Object.assign(element.style, colours ?? { backgroundColor: "", color: "" });
    element.replaceChildren(text, ...tiles.map((parts) => tile(...parts)));
  }

  // Gives these cells, and no others, the class `name`.
  mark(name, cells) {
    for (const element of this.marks[name] ?? []) element.classList.remove(name);
    this.marks[name] = cells.map((cell) => this.cells[cell]).filter(Boolean);
    for (const element of this.marks[name]) element.classList.add(name);
  }
}
