// Talking to the server, and saying when that fails.

const RETRY = 1000; // milliseconds between looks for a server that has gone
const banner = document.getElementById("alert");
let retry = null;

export function warn(message = "") {
  if (!retry) Object.assign(banner, { textContent: message, hidden: !message });
}

// The browser keeps a game by address, so only a server on the same port gets it back.
function lostServer() {
  const command = `gridq play --port ${location.port || 80}`;
  warn(`The server is not answering. Keep this tab open and run "${command}": your game is kept.`);
  retry ??= setInterval(() => ask("setup").catch(() => {}), RETRY);
}

function foundServer() {
  clearInterval(retry);
  retry = null;
  warn();
  dispatchEvent(new Event("reconnected"));
}

export async function ask(path, body, signal) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  let response, answer;
  try {
    response = await fetch(`api/${path}`, body && { ...post, body: JSON.stringify(body), signal });
    answer = await response.json();
  } catch {
    if (!signal?.aborted) lostServer();
    throw new Error("The server is not answering.");
  }
  if (retry) foundServer();
  if (!response.ok) throw new Error(answer.error[0].toUpperCase() + answer.error.slice(1));
  return answer;
}

export const setup = await ask("setup").catch((error) => {
  addEventListener("reconnected", () => location.reload());
  throw error;
});

// Follows a question that keeps changing, with one request under way at most, so that a slow
// agent skips positions rather than falling behind. A question of null needs no answer.
// Unless it is `fresh`, `answer` is an earlier question's, and good only as a faded stand-in.
export class Follower {
  constructor(path, question, onAnswer) {
    Object.assign(this, { path, question, onAnswer });
    this.forget();
  }

  get fresh() {
    return this.answered === JSON.stringify(this.question());
  }

  // Catches up, for as long as that is `wanted`. Gives the fresh answer, or else null.
  async current(wanted = () => true) {
    if (this.error && !this.busy) this.answered = undefined; // it may work this time
    while (!this.fresh && wanted()) {
      await (this.busy ??= this.request().finally(() => (this.busy = null)));
    }
    return this.fresh ? this.answer : null;
  }

  // For another game or agent: neither the last answer nor one on its way may stand in.
  forget() {
    this.call?.abort();
    Object.assign(this, { answer: null, answered: "null", error: "" });
  }

  async request() {
    const question = this.question();
    const { signal } = (this.call = new AbortController());
    const reply = { answer: null, answered: JSON.stringify(question), error: "" };
    try {
      reply.answer = question && (await ask(this.path, question, signal));
    } catch (error) {
      reply.error = error.message;
    }
    if (signal.aborted) return;
    Object.assign(this, reply);
    this.onAnswer();
  }
}
