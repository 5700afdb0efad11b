// Keeping this tab's games over a reload. Session storage belongs to one tab.

const MOST_CHARACTERS = 1_000_000; // of one view's earlier games; a browser stores five million

export const recall = (key, otherwise) => JSON.parse(sessionStorage.getItem(key)) ?? otherwise;
export const remember = (key, value) => sessionStorage.setItem(key, JSON.stringify(value));
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

// The game that is on show, `now`, and the ones that it replaced, which Undo brings back.
export class History {
  constructor(key, first) {
    this.key = key;
    this.set({ ...first, ...recall(key) });
    this.earlier = recall(`${key} earlier`, []);
  }

  get last() {
    return this.earlier.at(-1);
  }

  // The same game, further on.
  set(game) {
    remember(this.key, (this.now = game));
  }

  // Another game.
  push(game) {
    if (same(game, this.now)) return;
    this.earlier.push(this.now);
    while (JSON.stringify(this.earlier).length > MOST_CHARACTERS) this.earlier.shift();
    remember(`${this.key} earlier`, this.earlier);
    this.set(game);
  }

  pop() {
    this.set(this.earlier.pop() ?? this.now);
    remember(`${this.key} earlier`, this.earlier);
  }
}
