// Keeps a part of the page filled with fields, and puts each mistake under the field where it was made.
//
// A field has `labels` for the keys that it sets, its `help`, an `id` that holds all else that it depends on, and
// `make(control)`. That returns its `element`, `show(table)` and, if it can hold typed text, `discard()`.

import { byName, html, onKey, setText } from "./dom.js";
import { complain, settle, warn } from "./notices.js";

const escaped = (text) => text.replace(/[^\w\s]/g, "\\$&");

/** One of the daemon's messages, with each key of the table at `path` called by its label. */
export function inWords(message, path, labelOf) {
  const spellings = (part) => [part, JSON.stringify(part), `'${part}'`].map(escaped).join("|");
  const table = path.map((part) => `(?:${spellings(part)})\\.`).join("");
  const keys = new RegExp(`(?:${table}|the control )(\\w+)(?: =)?|\\b(\\w+)(?= \\(\\d)`, "g");
  // The line of the file that holds one of the keys is not where the mistake was made.
  return message
    .replace(new RegExp(`^.*?: (?=${table})`), "")
    .replace(keys, (whole, dotted, bare) => labelOf(dotted ?? bare) ?? whole);
}

/** A field on the page. */
class Control {
  #field;
  #parts;
  #context;
  #note = html("p", { className: "mistake", role: "alert", hidden: true });
  /** The field's values when the mistake was made. It is over once they change. */
  #mistakenAt = null;

  constructor(field) {
    this.#field = field;
    this.#parts = field.make(this);
    this.element = html("div", { className: "setting", title: field.help ?? "" }, this.#parts.element, this.#note);
    onKey(this.element, "Escape", () => this.discard());
  }

  get hasMistake() {
    return this.#mistakenAt !== null;
  }

  show(context) {
    this.#context = context;
    if (this.hasMistake && this.#mistakenAt !== this.#values()) this.discard();
    else this.#parts.show(context.table);
  }

  /** Resolves to whether the daemon took the `values`. */
  async change(values, gesture) {
    const { changes, path, keys } = this.#context;
    this.#setMistake(null);
    const { error, warnings } = await changes.set(path, values, { gesture });
    const labelOf = (name) => this.#field.labels[name] ?? byName(keys)[name]?.label;
    const subject = JSON.stringify([path, this.#field.labels]);
    if (!error) {
      this.#setMistake(null);
      settle(subject);
      // A flag on the command line is found by its key.
      warn(warnings.map((warning) => (warning.includes("--set") ? warning : inWords(warning, path, labelOf))));
      return true;
    }
    const [message, labels] = [inWords(error, path, labelOf), Object.values(this.#field.labels)];
    const named = labels.some((label) => message.includes(label)) ? message : `${labels[0]}: ${message}`;
    if (this.element.isConnected) this.refuse(named);
    else complain(subject, named);
    return false;
  }

  refuse(message) {
    this.#setMistake(message);
    this.#parts.show(this.#context.table);
    this.#note.scrollIntoView({ block: "nearest" });
  }

  /** Goes back to the running values. */
  discard() {
    this.#setMistake(null);
    this.#parts.discard?.();
    this.#parts.show(this.#context.table);
  }

  #setMistake(message) {
    this.#mistakenAt = message === null ? null : this.#values();
    this.#note.hidden = message === null;
    setText(this.#note, message ?? "");
  }

  #values() {
    const { table, keys } = this.#context;
    return JSON.stringify(Object.keys(this.#field.labels).map((name) => table[name] ?? byName(keys)[name]?.unset));
  }
}

const forms = [];

export function discardMistakes() {
  for (const form of forms) form.discardMistakes();
}

export class Form {
  #container;
  #changes;
  #controls = new Map();

  constructor(container, changes) {
    [this.#container, this.#changes] = [container, changes];
    forms.push(this);
  }

  /** Shows `fields` of the `table` at `path`, whose `keys` are the schema's. Those that stay keep the focus. */
  show(path, table, keys, fields) {
    const idOf = (field) => JSON.stringify([path, field.labels, field.id]);
    const wanted = new Map(fields.filter(Boolean).map((field) => [idOf(field), field]));
    for (const [id, control] of this.#controls) {
      if (!wanted.has(id)) {
        this.#controls.delete(id);
        control.element.remove();
      }
    }
    for (const [index, [id, field]] of [...wanted].entries()) {
      if (!this.#controls.has(id)) this.#controls.set(id, new Control(field));
      const [control, present] = [this.#controls.get(id), this.#container.children[index] ?? null];
      if (control.element !== present) this.#container.insertBefore(control.element, present);
      control.show({ changes: this.#changes, path, table, keys });
    }
  }

  discardMistakes() {
    for (const control of this.#controls.values()) control.discard();
  }
}
