// Shows the view that the address names, and hands it the keys.
//
// A view has a `grid`, `commands` by key, `cellKey(key)`, which gives what a key does to the cell
// under the cursor, and `enter()` and `leave()`.
import { gridAt } from "./grid.js";
import minesweeper from "./minesweeper.js";
import position from "./position.js";
import { warn } from "./server.js";
import sudoku from "./sudoku.js";

const views = { minesweeper, position, sudoku };
const TEXT_FIELDS = "textarea, input:not([type=radio], [type=checkbox])";
let view;

function route() {
  const wanted = Object.keys(views).find((name) => location.hash === `#${name}`) ?? "minesweeper";
  view?.leave();
  for (const name of Object.keys(views)) {
    document.getElementById(name).hidden = name !== wanted;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === wanted ? "page" : null;
  }
  warn();
  (view = views[wanted]).enter();
  scrollTo(0, 0);
}

// The key's name, with Ctrl-Z as U and Space as Enter; nothing for one of the browser's own.
function nameOf({ key = "", ctrlKey, metaKey, altKey, shiftKey }) {
  const name = key === " " ? "enter" : key.toLowerCase();
  if (ctrlKey || metaKey) return name === "z" && !shiftKey ? "u" : null;
  return altKey ? null : name;
}

// Says whether the key was used. Whatever has the focus keeps the keys that work it.
function useKey(key, { target, repeat }) {
  const grid = gridAt(target) ?? view.grid;
  if (view.commands[key]) {
    if (!repeat || key === "u") view.commands[key]();
    return true;
  }
  if (!grid.cells.length || (key === "enter" && target !== view.grid.element)) return false;
  const action = view.cellKey(key);
  if (action && !repeat) action(grid.cursor);
  const used = action || (!target.matches("input, .log") && grid.walk(key));
  if (used) grid.element.focus({ preventScroll: true });
  return used;
}

addEventListener("keydown", (event) => {
  const key = nameOf(event);
  const picking = event.target.closest("select") && !(event.ctrlKey || event.metaKey);
  const typing = event.target.matches(TEXT_FIELDS) || document.querySelector("dialog[open]");
  if (key && !picking && !typing && useKey(key, event)) event.preventDefault();
});
// Enter in a toolbar's field starts a game, and the next keys are meant for that.
addEventListener("submit", () => {
  if (document.activeElement.matches(".toolbar input")) document.activeElement.blur();
});
addEventListener("hashchange", route);
addEventListener("reconnected", () => view.enter());
route();
