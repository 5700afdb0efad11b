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

// [ending, text]
export function status(game, checks, solutions) {
  const left = digitsOf(game).filter((digit) => !digit).length;
  const { clash, stuck } = checks.answer ?? {};
  const [puzzle, spoiler] = [solutions.answer?.puzzle, spoilerOf(game, solutions)];
  if (clash) return ["lost", capital(clash)];
  if (!left) return checks.fresh && !checks.error ? ["won", "Complete"] : ["", "Checking…"];
  const trouble = sentences(
    puzzle === "no_solution" && "This puzzle has no solution, so no agent can finish it.",
    stuck && `Dead end: ${stuck.message}.`,
    spoiler && `${capital(spoiler.message)}.`,
  );
  if (trouble) return ["lost", trouble];
  const unknown = solutions.error ? "not checked for a solution" : "looking for a solution…";
  const note = game.givens.some(Boolean) && (NOTES[puzzle] ?? unknown);
  return ["", `${count(left, "cell")} to fill${note ? ` · ${note}` : ""}`];
}
