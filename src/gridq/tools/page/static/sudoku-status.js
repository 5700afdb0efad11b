// How a Sudoku stands, from the followers of the rules (`checks`) and of the solver (`solutions`).
import { digitsOf } from "./sudoku-board.js";
import { capital, count, sentences } from "./widgets.js";

const NOTES = {
  solved: "",
  several: "this puzzle has several solutions",
  out_of_budget: "the search gave up, so this puzzle may have no solution, or several",
};

// While the solver catches up, its last complaint stands only if that digit does.
export function spoilerOf(game, solutions) {
  const spoiler = solutions.answer?.spoiler;
  return spoiler && digitsOf(game)[spoiler.cell] === spoiler.digit ? spoiler : null;
}

function completion({ search, replaced }) {
  const lost = replaced ? `, which replaced ${replaced} of your digits` : "";
  return search ? `Completed by search${lost}` : "Complete";
}

// [ending, text]. `latest` is the chosen agent's last move.
export function status(game, checks, solutions, latest) {
  const left = digitsOf(game).filter((digit) => !digit).length;
  const { clash, stuck } = checks.answer ?? {};
  const [puzzle, spoiler] = [solutions.answer?.puzzle, spoilerOf(game, solutions)];
  if (clash) return ["lost", capital(clash)];
  if (!left && (!checks.fresh || checks.error)) return ["", "Checking…"];
  if (!left) return ["won", completion(game.steps.at(-1) ?? {})];
  // Two sentences at most, which is what the bar has room for: why play has stopped, and the cause.
  const late = latest?.last && `The agent ran out of moves, ${count(left, "cell")} short.`;
  const stop = stuck ? `Dead end: ${stuck.message}.` : late;
  const trouble =
    puzzle === "no_solution"
      ? sentences("This puzzle has no solution, so no agent can finish it.", stop)
      : sentences(stop, spoiler && `${capital(spoiler.message)}.`);
  if (trouble) return ["lost", trouble];
  const unknown = solutions.error ? "not checked for a solution" : "looking for a solution…";
  const note = game.givens.some(Boolean) && (NOTES[puzzle] ?? unknown);
  return ["", `${count(left, "cell")} to fill${note ? ` · ${note}` : ""}`];
}
