// Boxes to type in. What was typed stays in them until the daemon has taken it, or the user gives it up.

import { html } from "./dom.js";

/** Why `value` breaks a rule, if it does. */
export function faultOf(value, { label, isWhole, min = -Infinity, max = Infinity }) {
  if (value >= min && value <= max && (!isWhole || Number.isInteger(value))) return null;
  const [hasMin, hasMax] = [min, max].map(Number.isFinite);
  const range =
    hasMin && hasMax ? ` from ${min} to ${max}` : hasMin ? `, ${min} or more` : hasMax ? ` up to ${max}` : "";
  return `${label} must be a ${isWhole ? "whole " : ""}number${range}.`;
}

/** The boxes of one field, which are sent together. */
export class Boxes {
  #control;
  /** For each box that differs from the running value, the event that last changed it. */
  #typed = new Map();
  #committed = new Set();
  #values = [];

  /** `properties` has an entry for each box. `submit(indices)` resolves to whether those that were typed were taken. */
  constructor(control, properties, submit) {
    this.#control = control;
    this.inputs = properties.map((own) => {
      const input = html("input", { autocomplete: "off", ...own });
      input.oninput = (event) => this.#typed.set(input, event);
      input.onchange = (event) => input.isConnected && this.#commit(input, event, submit);
      input.onblur = () => this.#committed.has(input) || this.#forget(input);
      return input;
    });
  }

  /** NaN if it holds no number, and null if it is empty. */
  numberIn(index) {
    const { value, validity, valueAsNumber } = this.inputs[index];
    return value === "" && !validity.badInput ? null : valueAsNumber;
  }

  show(values) {
    this.#values = values;
    for (const [index, input] of this.inputs.entries()) {
      const text = `${values[index] ?? ""}`;
      if (!this.#typed.has(input) && (input.value !== text || input.validity.badInput)) input.value = text;
      input.ariaInvalid = this.#control.hasMistake && this.#committed.has(input);
    }
  }

  discard() {
    this.#typed.clear();
    this.#committed.clear();
  }

  async #commit(input, event, submit) {
    this.#typed.set(input, event);
    this.#committed.add(input);
    const sent = [...this.#committed].map((box) => [box, this.#typed.get(box)]);
    if (!(await submit(sent.map(([box]) => this.inputs.indexOf(box))))) return;
    for (const [box, typing] of sent) if (this.#typed.get(box) === typing) this.#forget(box);
  }

  #forget(input) {
    this.#typed.delete(input);
    this.#committed.delete(input);
    this.show(this.#values);
  }
}
