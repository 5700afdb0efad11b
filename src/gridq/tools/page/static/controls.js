// What starts games and moves. Each control ties a late reply to the press that asked for it.
import { warn } from "./server.js";
import { recall, remember } from "./storage.js";
import { write } from "./widgets.js";

const SPEEDS = { "1 move a second": 1000, "4 a second": 250, "20 a second": 50, Fastest: 0 };

export const newSeed = () => String(Math.floor(Math.random() * 1e6));

// Runs changes one after another, so that quick clicks keep their order.
export function queue() {
  let last = Promise.resolve();
  return (work) => (last = last.then(work).catch((error) => warn(error.message)));
}

// A toolbar's fields. They are only a draft until a game starts, and are marked while they differ
// from the game on show. `onChange` keeps any other fields in step.
export class Settings {
  constructor(form, names, onChange) {
    Object.assign(this, { form, onChange, fields: names.map((name) => form.elements[name]) });
    form.oninput = ({ target }) => {
      if (target.name === "seed") this.seedTyped = true;
      this.mark();
    };
  }

  get draft() {
    const read = ({ type, value, valueAsNumber, checked }) =>
      type === "checkbox" ? checked : type === "number" ? valueAsNumber : value.trim();
    return Object.fromEntries(this.fields.map((field) => [field.name, read(field)]));
  }

  get changed() {
    return !this.alike(this.draft, this.played);
  }

  alike(a, b) {
    return this.fields.every(({ name }) => a[name] === b[name]);
  }

  // The draft, for a game that is to start. A `fresh` game draws a seed, unless one was typed.
  // The fields stay as they are, since the server may refuse the game.
  take(fresh) {
    const { draft } = this;
    return !draft.seed || (fresh && !this.seedTyped) ? { ...draft, seed: newSeed() } : draft;
  }

  // This game has begun. What the user has typed for another stays.
  began(game) {
    if (["", game.seed].includes(this.draft.seed)) this.seedTyped = false;
    if (!this.seedTyped) this.form.elements.seed.value = game.seed;
    this.played = game;
    this.mark();
  }

  // Drops the draft, and describes this game.
  show(game) {
    for (const field of this.fields) {
      field[field.type === "checkbox" ? "checked" : "value"] = game[field.name];
    }
    this.began(game);
  }

  mark() {
    this.onChange();
    const { draft, played } = this;
    for (const field of this.fields) {
      field.classList.toggle("draft", draft[field.name] !== played[field.name]);
    }
    this.form.querySelector(".pending").hidden = !this.changed;
  }
}

// Lets one agent at a time make moves. `step(wanted)` makes one, and says whether it did. It must
// ask `wanted()` after every wait: `stop` cancels a move that has not landed yet.
export class Pilot {
  constructor(speed, key, onChange = () => {}) {
    Object.assign(this, { speed, onChange, run: null });
    speed.append(...Object.entries(SPEEDS).map(([label, pause]) => new Option(label, pause)));
    speed.value = recall(key, "250");
    speed.onchange = () => remember(key, speed.value);
  }

  get playingOn() {
    return this.run?.left === Infinity;
  }

  get racing() {
    return this.playingOn && this.speed.value === "0";
  }

  // Gives a card's Move and Play on buttons their work. `prepare()` comes before the first step.
  connect(card, prepare, step) {
    const [once, onward] = [card.querySelector(".step"), card.querySelector(".run")];
    const begin = (button, moves) => {
      prepare();
      this.fly(button, moves, step);
    };
    once.onclick = () => (this.run?.button === once ? this.run.left++ : begin(once, 1));
    onward.onclick = () => (this.run?.button === onward ? this.stop() : begin(onward, Infinity));
  }

  async fly(button, left, step) {
    this.stop();
    const run = (this.run = { button, left });
    const wanted = () => this.run === run;
    const onward = left === Infinity;
    if (onward) write(button, "Pause");
    this.onChange();
    while (wanted() && run.left-- > 0) {
      const pause = onward && new Promise((done) => setTimeout(done, Number(this.speed.value)));
      if (!(await step(wanted))) break;
      await pause;
    }
    if (wanted()) this.stop();
  }

  stop() {
    if (!this.run) return;
    if (this.playingOn) write(this.run.button, "Play on");
    this.run = null;
    this.onChange();
  }
}

// `read(fields)` asks the server, and `accept` gets its answer, unless the user has closed the
// dialog by then. A refusal is shown in the dialog. Gives the function that opens it.
export function pasteDialog(dialog, read, accept) {
  const form = dialog.querySelector("form");
  const problem = dialog.querySelector(".problem");
  let latest = null;
  form.elements.cancel.onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    latest = event;
    const wanted = () => dialog.open && latest === event;
    try {
      const answer = await read(form.elements);
      if (!wanted()) return;
      dialog.close();
      accept(answer);
    } catch (error) {
      if (wanted()) write(problem, error.message);
    }
  };
  // Only the text stays from the last paste: its mine total must not reach this one.
  return (values = {}) => {
    const text = form.elements.text.value;
    form.reset();
    for (const [name, value] of Object.entries({ text, ...values })) {
      form.elements[name].value = value;
    }
    latest = null;
    write(problem, "");
    dialog.showModal();
    form.elements.text.select();
  };
}
