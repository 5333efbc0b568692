// Makes changes one at a time and in order. The page shows each as made at once, so that on a slow link the next
// one is aimed at what the user sees.

import { post } from "./daemon.js";

const MAX_UNDOS = 100;

/** A class may have any name, even that of a member that every object inherits. */
const memberOf = (table, name) => (table && Object.hasOwn(table, name) ? table[name] : null);

const valueAt = (config, path) => path.reduce(memberOf, config);

function withValue(table, [name, ...rest], value) {
  const member = rest.length > 0 ? withValue(memberOf(table, name), rest, value) : value;
  const members = Object.entries({ ...table, [name]: member });
  return Object.fromEntries(members.filter(([, kept]) => kept !== null));
}

/** A JSON string is also a quoted TOML key. */
const dotted = (path) => path.map((part) => JSON.stringify(part)).join(".");

/** Each method that asks the daemon resolves to an outcome: its `warnings`, or else an `error`. */
export class Changes {
  /** Those that the daemon's settings, as last read, may not show yet. */
  #unread = [];
  #last = Promise.resolve();
  #undos = [];
  #config = {};
  #listener;

  /** `listener` has `edited()`, for when `config` has changed, and `answered(reply, isLast)`. */
  constructor(listener) {
    this.#listener = listener;
  }

  /** The settings as they will be. */
  get config() {
    return this.appliedTo(this.#config);
  }

  get canUndo() {
    return this.#undos.length > 0;
  }

  appliedTo(config) {
    const edits = this.#unread.flatMap((change) => change.edits);
    return edits.reduce((edited, [path, value]) => withValue(edited, path, value), config);
  }

  /** Call it before reading the daemon's settings, and give them to the function that it returns. */
  beforeReading() {
    const answered = this.#unread.filter((change) => change.isAnswered);
    return (config) => {
      this.#config = config;
      this.#unread = this.#unread.filter((change) => !answered.includes(change));
    };
  }

  /**
   * Sets `values` in the table at `path`. Steps with the same `gesture` are undone together.
   * `before` is what Undo sets, if that is not simply the present values.
   */
  set(path, values, { gesture, before } = {}) {
    const edits = Object.entries(values).map(([name, value]) => [[...path, name], value]);
    const { config } = this;
    const continues = gesture && this.#undos.at(-1)?.gesture === gesture;
    const undo = { gesture, edits: edits.map(([key]) => [key, before ?? valueAt(config, key)]) };
    if (!continues) this.#undos = [...this.#undos, undo].slice(-MAX_UNDOS);

    // A slider outruns the daemon; only its newest position matters.
    const waiting = this.#unread.at(-1);
    if (continues && waiting?.gesture === gesture && !waiting.isSent) {
      waiting.edits = edits;
      this.#listener.edited();
      return waiting.outcome;
    }
    return this.#queue({ name: "set", edits, gesture, undo });
  }

  undo() {
    return this.#queue({ name: "set", edits: this.#undos.pop().edits });
  }

  forgetUndos() {
    this.#undos = [];
  }

  /** Any other request, in its turn. Its outcome also has the `reply`. */
  make(name) {
    return this.#queue({ name, edits: [] });
  }

  #queue(change) {
    change.outcome = this.#last.then(() => this.#send(change));
    this.#last = change.outcome;
    this.#unread.push(change);
    this.#listener.edited();
    return change.outcome;
  }

  async #send(change) {
    change.isSent = true;
    const values = Object.fromEntries(change.edits.map(([path, value]) => [dotted(path), value]));
    const outcome = await post(change.name, values).then(
      (reply) => ({ reply, warnings: reply?.warnings ?? [] }),
      (error) => ({ error: error.message }),
    );
    change.isAnswered = true;
    if (outcome.error) {
      change.edits = [];
      this.#undos = this.#undos.filter((undo) => undo !== change.undo);
      this.#listener.edited();
    }
    this.#listener.answered(outcome.reply, change.outcome === this.#last);
    return outcome;
  }
}
