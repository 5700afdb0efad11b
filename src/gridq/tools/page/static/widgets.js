// Small parts that the views share. Text goes into the page as text, never as HTML.
import { setup } from "./server.js";

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Text that stays the same then costs no layout, and a screen reader does not repeat it.
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const count = (n, noun) =>
  `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`.replace("-", "−");
export const sentences = (...parts) => parts.filter(Boolean).join(" ");
export const place = (cell, columns) =>
  `row ${Math.floor(cell / columns) + 1}, column ${(cell % columns) + 1}`;

// Only zero itself reads as zero, which in a table marks a move that was never tried.
export function number(value, digits = 3) {
  const text = value.toFixed(Math.abs(value) < 100 ? digits : 0);
  return value && !Number(text) ? "≈0" : text.replace("-", "−");
}

// Never rounds a doubt away to 0 or 100.
export function percent(chance, digits) {
  const least = 10 ** -digits;
  if (chance === 0 || chance === 1) return String(100 * chance);
  if (100 * chance < least) return `<${least}`;
  return 100 * chance > 100 - least ? `>${100 - least}` : (100 * chance).toFixed(digits);
}

export const share = (chance) => `${percent(chance, 1)}%`;

// What a move does to the true chance of winning.
export function loss(chance, best) {
  if (best - chance < 1e-9) return `is a best move, and wins ${share(best)}`;
  if (best - chance < 1e-3) return `costs under 0.1 points, and wins ${share(chance)}`;
  return `costs ${percent(best - chance, 1)} points: it wins ${share(chance)}, not ${share(best)}`;
}

// Whether the value is short of the best by more than the noise of a network's arithmetic.
export const falls = (value, best) => value === null || best - value > 1e-4 * Math.max(best, -best, 1);

export function range(values) {
  const known = values.filter((value) => value !== null);
  return known.length ? [Math.min(...known), Math.max(...known)] : null;
}

const SHADES = setup.shades.map((rgb, at) => ({
  backgroundColor: `rgb(${rgb})`,
  color: at > 115 ? "#000" : "#fff",
}));
const STOPS = SHADES.filter((_, at) => at % 51 === 0).map((each) => each.backgroundColor);
document.documentElement.style.setProperty("--shades", `linear-gradient(to right, ${STOPS})`);

// The background and text colours of a value, on the scale that `watch` uses.
export function shade(value, [worst, best]) {
  const part = Math.abs(best - worst) > 1e-4 ? (value - worst) / (best - worst) : 0.5;
  return SHADES[Math.round(255 * Math.min(Math.max(part, 0), 1))];
}

export function drawLegend(legend, span, format = number) {
  legend.classList.toggle("unseen", !span);
  if (!span) return;
  write(legend.firstElementChild, `${format(span[0])} worst`);
  write(legend.lastElementChild, `best ${format(span[1])}`);
}

export function tile(text, value, span, className = "") {
  const element = make("span", { className }, text);
  if (value !== null) Object.assign(element.style, shade(value, span));
  return element;
}

// A picker cuts off the end of a long name, so a run's own name comes before its config's.
export function shortName(name) {
  const [config, run] = name.replace(/^(minesweeper|sudoku)-/, "").split("/");
  return run ? `${run} (${config})` : config;
}

export function listAgents(select, game) {
  for (const [label, own] of Object.entries({ Shipped: false, "Your runs": true })) {
    const agents = setup.agents.filter((agent) => agent.game === game && agent.own === own);
    const options = agents.map(({ name }) => new Option(shortName(name), name));
    if (agents.length) select.append(make("optgroup", { label }, ...options));
  }
}

// `otherwise` stands in for a run that has been deleted.
export function pickAgent(select, name, otherwise) {
  select.value = name;
  if (select.selectedIndex < 0) select.value = otherwise;
  select.title = select.value;
  select.classList.toggle("own", select.value.includes("/"));
}

export function about(name, aid) {
  const agent = setup.agents.find((each) => each.name === name);
  // A solver's or a baseline's description says what helps it already.
  const helped = aid && !/^baseline|solver:/.test(agent?.about);
  return agent ? sentences(`${capital(agent.about)}.`, helped && `Help in play: ${aid}.`) : "";
}
