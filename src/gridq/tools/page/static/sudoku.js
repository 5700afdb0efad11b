// Sudoku. The page keeps the givens and every step; the server judges boards and agents' moves.
import { newSeed, pasteDialog, Pilot, Settings } from "./controls.js";
import { ask, Follower, setup, warn } from "./server.js";
import { History } from "./storage.js";
import { SudokuAgent } from "./sudoku-agent.js";
import { digitsOf, gridOf, lastSteps, stepBack, SudokuBoard, symbol } from "./sudoku-board.js";
import { spoilerOf, status } from "./sudoku-status.js";
import { capital, make, write } from "./widgets.js";

const section = document.getElementById("sudoku");
const part = (selector) => section.querySelector(selector);
const form = part("form");
const fields = form.elements;
const SECOND_KEY = 1500; // milliseconds in which a key after a 1 makes a number from 10 up

function emptyBoard(chosen) {
  const givens = Array(gridOf(chosen).size ** 2).fill(0);
  return { ...chosen, title: "Empty board", givens, suited: setup.filler, steps: [] };
}

// Most steps are a move, {cell, digit}. An agent's also has its name, its rules, and the server's
// verdict. `movesOf` has the other kinds.
const games = new History("sudoku", emptyBoard({ grid: "9x9", level: "medium", seed: newSeed() }));
const settings = new Settings(form, ["grid", "level", "seed"], offerLevels);
const pilot = new Pilot(fields.speed, "sudoku speed", draw);
const board = new SudokuBoard(part(".board"), "Sudoku board", { onPoint });
const agent = new SudokuAgent(part(".agent"), games, { onPick: pause, onShow: enter, onAnswer: draw });
const checks = new Follower("sudoku/check", entries, draw);
const solutions = new Follower("sudoku/solutions", puzzle, draw);
let pointed = null;
let order = null; // for a new puzzle that has not come yet
let searching = null; // the game that the search has been asked to finish
let one = null; // a 1 that has just been typed: its cell, its time, and the game before and after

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
  for (const follower of [checks, solutions]) follower.forget();
  agent.pick();
  warn();
  enter();
}

function start(game) {
  switchGame(() => games.push({ ...game, steps: [] }));
  settings.began(game);
}

// The first move on an empty board is meant for the one that the toolbar describes.
function startIfDrafted() {
  const untouched = !order && !games.now.steps.length && !games.now.givens.some(Boolean);
  if (untouched && settings.changed && fields.seed.reportValidity()) {
    start(emptyBoard(settings.take(false)));
  }
}

async function newPuzzle() {
  const mine = (order = settings.take(true));
  pause();
  try {
    const made = await ask("sudoku/new", mine);
    const title = `${capital(mine.level)}, seed ${mine.seed}`;
    if (order === mine) start({ ...mine, ...made, title });
  } catch (error) {
    if (order !== mine) return;
    cancelOrder();
    warn(error.message);
  }
}

function cancelOrder() {
  order = null;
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
  warn();
  enter();
}

const addStep = (step) => setSteps([...games.now.steps, step]);

async function goBack() {
  pilot.stop();
  const game = games.now;
  const spoiler = (await solutions.current(() => games.now === game))?.spoiler;
  if (!spoiler || games.now !== game) return;
  addStep(stepBack(game, spoiler.cell));
}

async function finish() {
  pilot.stop();
  const game = (searching = games.now);
  const own = [...lastSteps(game).values()].filter((move) => !move.agent).map((move) => move.cell);
  draw();
  try {
    const step = await ask("sudoku/finish", { ...puzzle(), own });
    if (games.now === game) addStep(step);
  } catch (error) {
    if (games.now === game) warn(error.message);
  }
  if (searching === game) searching = null;
  draw();
}

function type(cell, digit) {
  if (games.now.givens[cell] || digitsOf(games.now)[cell] === digit) return;
  pilot.stop();
  if (settings.draft.grid === games.now.grid) startIfDrafted();
  addStep({ cell, digit });
}

// On a large grid, a 1 and the figure after it are one number.
function typeKey(cell, key, digit) {
  const [first, before, time] = [one, games.now, performance.now()];
  one = null;
  const follows = first?.cell === cell && first.after === before && time - first.time < SECOND_KEY;
  if (follows && /^\d$/.test(key)) {
    setSteps(first.before.steps);
    if (10 + digit <= board.rows) type(cell, 10 + digit);
    else warn(`This grid has no 1${key}: its numbers go up to ${board.rows}.`);
    return;
  }
  type(cell, digit);
  if (key === "1" && board.rows > 9) one = { cell, time, before, after: games.now };
}

function cellKey(key) {
  if (key === "enter") return () => {}; // or Space would scroll the board away
  const erases = ["0", "delete", "backspace"].includes(key);
  const digit = [...setup.symbols.slice(0, board.rows)].indexOf(key.toUpperCase()) + 1;
  return (erases || digit > 0) && ((cell) => typeKey(cell, key, digit));
}

function onPoint(cell) {
  pointed = cell;
  agent.explain(pointed);
}

async function agentMove(wanted) {
  const answer = await agent.thoughts.current(wanted);
  if (!answer?.move || !wanted()) return false;
  addStep({ ...answer.move, agent: agent.name, strict: answer.strict });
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
  const spoiler = clashes.length ? null : spoilerOf(game, solutions);
  board.show(game, clashes, agent.preferences);
  board.mark("move", agent.showsValues && fresh ? [answer?.move?.cell] : []);
  board.mark("stuck", clashes.length ? [] : (stuck?.cells ?? []));
  board.mark("spoiler", [spoiler?.cell]);
  part(".board").ariaBusy = asked && !fresh;
  agent.draw(asked);
  agent.explain(pointed);

  const busy = order ? "Making a puzzle…" : searching === game && "Searching…";
  const [ending, text] = busy ? ["", busy] : status(game, checks, solutions, agent.steps.at(-1));
  const hopeless = clashes.length || solutions.answer?.puzzle === "no_solution";
  part(".rescue").hidden = ending !== "lost" || Boolean(hopeless);
  part(".back").hidden = !spoiler;
  if (spoiler) write(part(".back"), `Go back to before the ${symbol(spoiler.digit)}`);
  part(".status").dataset.ending = ending;
  part(".status").ariaBusy = !order && !(checks.fresh && solutions.fresh);
  write(part(".status"), text);
  write(part("h2"), game.grid === "9x9" ? game.title : `${game.title} · ${gridName(game.grid)}`);
  write(part(".rule"), gridOf(game).rule);
  part(".undo").ariaDisabled = !(order || game.steps.length || games.last);
  if (part(".pad").children.length !== board.rows + 1) drawPad();
}

function drawPad() {
  const key = (digit, text) => make("button", { onclick: () => type(board.cursor, digit) }, text);
  const digits = Array.from({ length: board.rows }, (_, at) => key(at + 1, symbol(at + 1)));
  part(".pad").replaceChildren(...digits, key(0, "Erase"));
  write(part(".keys"), `1 to ${board.rows}${board.rows > 9 ? ", or A for 10 and so on" : ""}`);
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

const openDialog = pasteDialog(part("dialog"), read, ({ grid, givens, suited, more }) => {
  const title = more ? "The first of the pasted puzzles" : "Pasted puzzle";
  fields.grid.value = grid;
  offerLevels();
  start({ ...settings.take(true), title, givens, suited });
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
part(".back").onclick = goBack;
part(".finish").onclick = finish;
pilot.connect(part(".agent"), startIfDrafted, agentMove);

export default {
  grid: board,
  commands: { u: undo, n: newPuzzle },
  cellKey,
  enter,
  leave: () => pilot.stop(),
};
