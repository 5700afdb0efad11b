// A painted or pasted position, with the analysis of `gridq hint`.
import { advice, verdict, warning } from "./advice.js";
import { pasteDialog } from "./controls.js";
import { Desk } from "./desk.js";
import { HIDDEN, openLook } from "./panel.js";
import { ask, Follower, setup, warn } from "./server.js";
import { History, same } from "./storage.js";
import { capital, make, percent, place, shade, write } from "./widgets.js";

const section = document.getElementById("position");
const part = (selector) => section.querySelector(selector);
const fields = part("form").elements;
const BRUSHES = ["?", "F", ..."012345678"];
const SIZES = ["rows", "columns", "mines"];
const NO_GUESS = "These risks are those of an ordinary board: they count layouts that need a guess.";

// Each of `marks` is one of the brushes. `warnings` are about how a paste was read, and `no_guess`
// marks a position from such a game.
const positions = new History("position", {
  rows: 5,
  columns: 6,
  mines: 6,
  marks: [..."0001??", ..."1112??", ..."?".repeat(18)],
  warnings: [],
});
const desk = new Desk(part(".desk"), "The position", { onPress, onPoint: explain });
const analysis = new Follower("minesweeper/analyse", question, draw);
let stroke = null; // a drag: its last mouse event, and whether it has changed anything yet

function question() {
  const { rows, columns, mines, marks } = positions.now;
  const view = marks.map((mark) => ("?F".includes(mark) ? HIDDEN : Number(mark)));
  const flags = [...marks.keys()].filter((cell) => marks[cell] === "F");
  return { rows, columns, mines, view, flags };
}

// For another position, beside which the last one's numbers would mislead.
function forget() {
  if (analysis.fresh) return;
  analysis.forget();
  desk.forget();
}

function replace(position) {
  positions.push({ warnings: [], ...position });
  forget();
  enter();
}

function undo() {
  stroke = null;
  positions.pop();
  forget();
  enter();
}

function load({ rows, columns, mines, view, flags, no_guess, warnings = no_guess ? [NO_GUESS] : [] }) {
  const mark = (shown, cell) => (shown !== HIDDEN ? `${shown}` : flags.includes(cell) ? "F" : "?");
  replace({ rows, columns, mines, marks: view.map(mark), no_guess, warnings });
}

// A whole stroke is one step for Undo.
function paint(cells, mark) {
  const { now } = positions;
  const marks = now.marks.map((old, cell) => (cells.includes(cell) ? mark : old));
  if (same(marks, now.marks)) return;
  positions[stroke?.begun ? "set" : "push"]({ ...now, marks });
  if (stroke) stroke.begun = true;
  enter();
}

function onPress(cell, event) {
  if (section.contains(document.activeElement)) document.activeElement.blur(); // a typed size first
  if (!desk.grid.element.contains(event.target)) return; // it has rebuilt the board
  stroke = event.button === 0 ? { event, begun: false } : null;
  if (event.button === 0) paint([cell], fields.brush.value);
  if (event.button === 2) paint([cell], positions.now.marks[cell] === "F" ? "?" : "F");
}

function onDrag(event) {
  if (event.buttons !== 1) stroke = null;
  if (!stroke) return;
  paint(desk.grid.between(stroke.event, event), fields.brush.value);
  stroke.event = event;
}

function cellKey(key) {
  const mark = { h: "?", delete: "?", backspace: "?", f: "F", enter: fields.brush.value }[key] ?? key;
  return BRUSHES.includes(mark) && ((cell) => paint([cell], mark));
}

function resize({ target }) {
  if (!target.validity.valid) {
    enter();
    return warn(`${capital(target.name)} must be a whole number from ${target.min} to ${target.max}.`);
  }
  const { now } = positions;
  const [rows, columns, mines] = SIZES.map((name) => Number(fields[name].value));
  const marks = Array.from({ length: rows * columns }, (_, cell) => {
    const [row, column] = [Math.floor(cell / columns), cell % columns];
    return (column < now.columns && now.marks[row * now.columns + column]) || "?";
  });
  replace({ rows, columns, mines, marks });
}

// The agents are asked only once the analysis has found that there is a move to make.
function whyIdle() {
  if (!analysis.fresh) return "Waiting for the analysis…";
  if (analysis.error) return "Waiting for a possible position.";
  return analysis.answer.move ? "" : "No move: only mines are left.";
}

function draw() {
  const { rows, columns, mines, view } = question();
  const { marks, no_guess, warnings } = positions.now;
  const { fresh, answer, error } = analysis;
  const chances = answer?.mine_probability.flat() ?? [];

  desk.show({ rows, columns, mines, view, no_guess, first_click: "none" }, { idle: whyIdle() });
  part(".card").ariaBusy = !fresh;
  desk.grid.draw((cell) => {
    const chance = chances[cell] ?? null;
    if (view[cell] !== HIDDEN) return openLook(view[cell]);
    const label = chance === null ? "hidden" : verdict(chance);
    if (marks[cell] === "F")
      return { kind: chance === 0 ? "flag wrong" : "flag", label: `flag, ${label}` };
    if (chance === null) return { kind: "hidden", label };
    const look = { label, colours: shade(-chance, [-1, 0]) };
    if (chance === 0 || chance === 1) return { ...look, kind: chance ? "proven" : "safe" };
    return { ...look, kind: "chance", text: percent(chance, 0) };
  });
  desk.grid.mark("move", fresh && answer?.move ? [answer.move[0] * columns + answer.move[1]] : []);
  explain();
  if (!fresh && answer) return; // the last advice fades
  const said = answer ? advice(answer) : fresh ? [warning(error)] : [];
  part(".advice").replaceChildren(...warnings.map(warning), ...said);
}

function explain() {
  const chance = analysis.answer?.mine_probability.flat()[desk.pointed] ?? null;
  const name = capital(place(desk.pointed, positions.now.columns));
  const said = chance === null ? "" : `${name}: ${verdict(chance)}`;
  write(part(".readout"), analysis.fresh ? said : "Analysing…");
}

function enter() {
  const { now, last } = positions;
  warn();
  for (const name of SIZES) fields[name].value = now[name];
  fields.mines.max = Math.max(now.rows * now.columns, now.mines);
  part(".undo").ariaDisabled = !last;
  draw();
  analysis.current();
}

function brush(mark) {
  const name = { "?": "hidden", F: "flag" }[mark];
  const radio = { type: "radio", name: "brush", value: mark, ariaLabel: name ?? mark };
  const face = make("span", { title: name ?? "" }, name ? "" : mark);
  face.dataset.kind = name ?? `open n${mark}`;
  return make("label", {}, make("input", { ...radio, checked: mark === "1" }), face);
}

const read = ({ text, mines }) =>
  ask("minesweeper/read", { text: text.value, mines: mines.value ? Number(mines.value) : null });
const openDialog = pasteDialog(part("dialog"), read, load);

part(".brushes").append(...BRUSHES.map(brush));
fields.rows.max = fields.columns.max = setup.most_side;
for (const name of SIZES) fields[name].onchange = resize;
part("form").onsubmit = (event) => event.preventDefault();
fields.paste.onclick = () => openDialog();
fields.clear.onclick = () => {
  const { rows, columns, mines, marks } = positions.now;
  replace({ rows, columns, mines, marks: marks.map(() => "?") });
};
part(".undo").onclick = undo;
addEventListener("mousemove", onDrag);
addEventListener("mouseup", () => (stroke = null));
addEventListener("analyse", ({ detail }) => {
  load(detail);
  location.hash = "position";
});

export default { grid: desk.grid, commands: { u: undo }, cellKey, enter, leave() {} };
