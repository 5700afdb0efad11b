// A game of Minesweeper. The page keeps the board's settings and the turns; the server plays them.
import { newSeed, Pilot, queue, Settings } from "./controls.js";
import { Desk } from "./desk.js";
import { HIDDEN, openLook } from "./panel.js";
import { ask, Follower, setup, warn } from "./server.js";
import { History, recall, remember } from "./storage.js";
import { capital, count, loss, percent, place, range, shade, share, write } from "./widgets.js";

const section = document.getElementById("minesweeper");
const part = (selector) => section.querySelector(selector);
const form = part("form");
const fields = form.elements;
const FIRST = { rows: 9, columns: 9, mines: 10, first_click: "safe", no_guess: false };
const REACTION = 500; // milliseconds in which a player cannot notice that a cell has been opened

const games = new History("minesweeper", { ...FIRST, seed: newSeed(), turns: [] });
const settings = new Settings(form, [...Object.keys(FIRST), "seed"], showPreset);
const pilot = new Pilot(fields.speed, "minesweeper speed");
const desk = new Desk(part(".desk"), "Your game", {
  onPress,
  onHold: flag,
  onPick: () => pilot.stop(),
  onTruth: drawBoard,
});
const cost = new Follower("minesweeper/cost", () => games.now, drawCost);
const inOrder = queue(); // every change of game goes through this
let state = null; // the server's answer for `games.now`
let starting = null; // a new game that the server has not answered for yet
let pressed = null; // the cell of the last click
let openedAt = []; // for each cell, when an agent last opened it

const over = () => state.won || state.hit !== null;
const isFlag = ([kind]) => kind === "flag";
const replay = (game) => ask("minesweeper/game", game);
const sizeOf = ({ rows, columns, mines }) => `${rows}x${columns}/${mines}`;
// Whether a click on the board that is shown can be meant as the first click of `game`.
const standsFor = (game) =>
  game.rows === games.now.rows && game.columns === games.now.columns && !game.no_guess;

async function addTurn(kind, cells, wanted = () => true) {
  const turns = [...games.now.turns, [kind, cells]];
  const answer = await replay({ ...games.now, turns });
  if (!wanted()) return false;
  if (kind === "agent") {
    const opened = (shown, cell) => (shown === state.seen[cell] ? openedAt[cell] : performance.now());
    openedAt = answer.seen.map(opened);
  }
  games.set({ ...games.now, turns: turns.slice(0, answer.turns) });
  show(answer);
  return true;
}

function start(chosen, keepsFlags = false) {
  pilot.stop();
  const game = (starting = { ...chosen, turns: [] });
  drawStatus();
  inOrder(async () => {
    try {
      if (keepsFlags) game.turns = games.now.turns.filter(isFlag);
      const answer = await replay(game);
      games.push(game);
      settings.began(game);
      desk.forget();
      show(answer);
    } catch (error) {
      if (starting === game) pilot.stop(); // an agent that was waiting for this game
      throw error;
    } finally {
      if (starting === game) starting = null;
      drawStatus();
    }
  });
}

const newGame = () => start(settings.take(true));

// Takes back a turn or, where there is none, the start of this game.
function undo() {
  pilot.stop();
  inOrder(async () => {
    const { now, last } = games;
    const game = now.turns.length ? { ...now, turns: now.turns.slice(0, -1) } : last;
    if (!game) return;
    const answer = await replay(game);
    if (game === last) {
      games.pop();
      settings.show(game);
      desk.forget();
    } else games.set(game);
    show(answer);
  });
}

// A turn of the player's. It lands on the game that it was meant for, or nowhere.
function turn(kind, cell) {
  if (kind !== "flag") pilot.stop();
  if (starting && !standsFor(starting)) return;
  const meant = starting ?? games.now;
  inOrder(() => settings.alike(meant, games.now) && addTurn(kind, [cell]));
}

// The first move that opens a cell is meant for the game that the toolbar describes.
function startIfDrafted() {
  if (starting || !games.now.turns.every(isFlag) || !settings.changed) return;
  start(settings.take(false), standsFor(settings.draft));
}

// What the player sees now decides between opening and a chord, whatever is on its way.
function open(cell) {
  if (!games.now.no_guess && standsFor(settings.draft)) startIfDrafted();
  const overtaken = pilot.run && performance.now() - openedAt[cell] < REACTION;
  turn(starting || overtaken || state.seen[cell] === HIDDEN ? "open" : "chord", cell);
}

function flag(cell) {
  turn("flag", cell);
}

function onPress(cell, event) {
  const twice = event.detail > 1 && cell === pressed; // the first click has done it all
  const flagging = part(".flagging").ariaPressed === "true" && state.seen[cell] === HIDDEN;
  pressed = cell;
  if (event.button === 1 || event.buttons === 3) turn("chord", cell);
  else if (event.button === 2 || event.ctrlKey || flagging) flag(cell);
  else if (event.button === 0 && !twice) open(cell);
}

async function agentMove(panel, wanted) {
  await inOrder(() => {});
  if (over()) return false;
  const cells = await (pilot.racing ? panel.plan() : panel.move(wanted));
  const play = async () => wanted() && (await addTurn("agent", cells, wanted)) && !over();
  return cells && inOrder(play);
}

function show(answer) {
  state = answer;
  warn();
  const { rows, columns, mines, first_click, no_guess, seed, turns } = games.now;
  // After a loss the agents keep the position before it, which shows who would have lost it too.
  desk.show(
    { rows, columns, mines, first_click, no_guess, seed, view: state.seen },
    { idle: state.won ? "The game is won." : "", lost: state.hit !== null },
  );
  drawBoard();
  drawCost();
  cost.current();
  const kind = no_guess ? "No guessing" : "Your game";
  write(part("h2"), `${kind}: ${rows}x${columns}, ${count(mines, "mine")}`);
  part(".undo").ariaDisabled = !turns.length && !games.last;
  for (const button of section.querySelectorAll(".agent button")) button.ariaDisabled = over();
  drawStatus();
}

function drawBoard() {
  const [flags, laid] = [new Set(state.flags), new Set(state.mine_cells)];
  const wins = part(".truly input").checked && !over() && desk.wins;
  const span = wins && range(wins);
  desk.grid.draw((cell) => {
    if (state.seen[cell] !== HIDDEN) return openLook(state.seen[cell]);
    if (cell === state.hit) return { kind: "mine hit", label: "the mine that was hit" };
    if (flags.has(cell) && over() && !laid.has(cell))
      return { kind: "flag wrong", label: "wrong flag" };
    if (flags.has(cell) || state.won) return { kind: "flag", label: "flag" };
    if (laid.has(cell)) return { kind: "mine", label: "mine" };
    if (!wins) return { kind: "hidden", label: "hidden" };
    const [text, label] = [percent(wins[cell], 1), `hidden, wins ${share(wins[cell])}`];
    return { kind: "hidden truth", text, label, colours: shade(wins[cell], span) };
  });
}

function drawCost() {
  const { cell, by, chance, best } = (cost.fresh && cost.answer) || {};
  const move = `${by === "agent" ? "The agent's" : "Your"} move in ${place(cell, games.now.columns)}`;
  write(part(".paid"), by ? `${move} ${loss(chance, best)}.` : "");
}

function drawStatus() {
  if (!state) return;
  const { mines, columns } = games.now;
  const [ending, text] = starting
    ? ["", "Starting a game…"]
    : state.won
      ? ["won", `Won, with a score of ${state.score}`]
      : over()
        ? ["lost", `Hit a mine at ${place(state.hit, columns)}`]
        : ["", `${count(mines - state.flags.length, "mine")} left · score ${state.score}`];
  part(".status").dataset.ending = ending;
  write(part(".status"), text);
  part(".card").ariaBusy = Boolean(starting);
}

function showPreset() {
  fields.preset.value = sizeOf(settings.draft);
  if (!fields.preset.value) fields.preset.value = "custom";
  fields.first_click.disabled = fields.no_guess.checked; // such a board starts opened
}

fields.preset.append(...setup.boards.map(([name, board]) => new Option(capital(name), board)));
fields.preset.append(new Option("Tiny", "5x5/3"), new Option("Custom", "custom"));
fields.preset.oninput = (event) => {
  if (fields.preset.value === "custom") {
    event.stopPropagation(); // or the sizes would name the preset again
    fields.rows.select();
  } else {
    [fields.rows.value, fields.columns.value, fields.mines.value] =
      fields.preset.value.split(/[x/]/);
  }
};
fields.rows.max = fields.columns.max = setup.most_side;
settings.show(games.now);
form.onsubmit = (event) => {
  event.preventDefault();
  newGame();
};
fields.again.onclick = () => start(settings.take(false));
for (const panel of desk.panels) {
  pilot.connect(panel.card, startIfDrafted, (wanted) => agentMove(panel, wanted));
}
part(".flagging").onclick = ({ target }) => (target.ariaPressed = target.ariaPressed !== "true");
part(".truly input").checked = recall("true chances", true);
part(".truly input").onchange = ({ target }) => {
  remember("true chances", target.checked);
  drawBoard();
};
part(".undo").onclick = undo;
part(".analyse").onclick = () =>
  inOrder(() => {
    const { rows, columns, mines, no_guess } = games.now;
    const detail = { rows, columns, mines, no_guess, view: state.seen, flags: state.flags };
    dispatchEvent(new CustomEvent("analyse", { detail }));
  });

export default {
  grid: desk.grid,
  commands: { u: undo, n: newGame },
  cellKey: (key) => ({ enter: open, f: flag })[key],
  enter: () => inOrder(async () => show(await replay(games.now))),
  leave: () => pilot.stop(),
};
