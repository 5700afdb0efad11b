// The words for an analysis: the record of `gridq hint`, as paragraphs.
import { count, make, place } from "./widgets.js";

// Never rounds a doubt away to 0 or 100.
export function percent(chance, digits) {
  const least = 10 ** -digits;
  if (chance === 0 || chance === 1) return String(100 * chance);
  if (100 * chance < least) return `<${least}`;
  return 100 * chance > 100 - least ? `>${100 - least}` : (100 * chance).toFixed(digits);
}

export const verdict = (chance) =>
  ({ 0: "certainly safe", 1: "certainly a mine" })[chance] ?? `${percent(chance, 1)}% risk`;

export const warning = (text) => make("p", { className: "problem" }, text);

export function advice(record) {
  const { move, reason, why, warnings, safe_cells, mine_cells, agent, candidates, board } = record;
  const columns = board[0].length;
  const opens = move ? `Open ${place(move[0] * columns + move[1], columns)}: ` : "";
  const certain = `${count(safe_cells.length, "safe cell")} and ${count(mine_cells.length, "mine")}`;
  return [
    ...warnings.map(warning),
    make("p", { className: "best" }, `${opens}${reason}.`),
    why && make("p", {}, `Why: ${why}.`),
    make("p", {}, `Certain: ${certain}. The move is ${agent}'s.`),
    candidates.length && guesses(candidates),
  ].filter(Boolean);
}

// The close guesses, the agent's first.
function guesses(candidates) {
  const endGame = candidates[0].win_chance !== null;
  const row = (tag, ...texts) => make("tr", {}, ...texts.map((text) => make(tag, {}, text)));
  const share = (chance) => (chance === null ? "?" : `${percent(chance, 1)}%`);
  const rows = candidates.map(({ cell: [r, c], risk, win_chance, survival }) =>
    row("td", `(${r + 1}, ${c + 1})`, share(risk), share(endGame ? win_chance : survival)),
  );
  const head = row("th", "guess", "risk", endGame ? "wins" : "survives two moves");
  return make(
    "details",
    {},
    make("summary", {}, "The close guesses"),
    make("table", {}, head, ...rows),
  );
}
