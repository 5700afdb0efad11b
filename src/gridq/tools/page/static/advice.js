// The words for an analysis: the record of `gridq hint`, as paragraphs.
import { count, make, place, share } from "./widgets.js";

export const verdict = (chance) =>
  ({ 0: "certainly safe", 1: "certainly a mine" })[chance] ?? `${share(chance)} risk`;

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
  const known = (chance) => (chance === null ? "?" : share(chance));
  const rows = candidates.map(({ cell: [r, c], risk, win_chance, survival }) =>
    row("td", `(${r + 1}, ${c + 1})`, share(risk), known(endGame ? win_chance : survival)),
  );
  const head = row("th", "guess", "risk", endGame ? "wins" : "survives two moves");
  return make(
    "details",
    {},
    make("summary", {}, "The close guesses"),
    make("table", {}, head, ...rows),
  );
}
