// The kinds of control. Each is a function that takes `change`, to be called with new values for some keys
// of one table of settings, and returns its `element` and a function to `show` that table.

import { html } from "./dom.js";

const LOG_POSITIONS = 500;

/** A scale maps a slider's positions, from `first` to `last` by `step`, to values and back. */
export const linear = (first, last, step = 1) => ({ first, last, step, valueAt: Number, positionOf: Number });

export function logarithmic(min, max, decimals = 0) {
  const growth = Math.log(max / min) / LOG_POSITIONS;
  const rounded = (value) => Number(Number(value.toPrecision(3)).toFixed(decimals));
  return {
    ...linear(0, LOG_POSITIONS),
    valueAt: (position) => (position >= LOG_POSITIONS ? max : rounded(min * Math.exp(growth * position))),
    positionOf: (value) => Math.log(Math.max(value, min) / min) / growth,
  };
}

/**
 * A slider with a number box for each of its one or two `ends`.
 * `read(table)` gives their values, and `write(values, movedIndex, table)` the keys to change.
 */
export function slider({ label, unit = "", scale, ends = [""], read, write, wraps = false, track = "" }) {
  return (change) => {
    let [table, values] = [{}, []];
    const rail = html("div", { className: `rail ${track}` });
    const thumbs = ends.map((end, index) => {
      const ariaLabel = `${label} ${end}`.trim();
      const range = html("input", { type: "range", min: scale.first, max: scale.last, step: scale.step, ariaLabel });
      const number = html("input", { type: "number", step: "any", ariaLabel });
      const thumb = { range, number, isBeingTyped: false };
      range.oninput = () => move(index, stopped(index, scale.valueAt(range.valueAsNumber)));
      number.oninput = () => {
        thumb.isBeingTyped = true;
      };
      number.onblur = () => {
        thumb.isBeingTyped = false;
        draw();
      };
      number.onchange = () => {
        thumb.isBeingTyped = false;
        if (Number.isFinite(number.valueAsNumber)) move(index, number.valueAsNumber);
      };
      return thumb;
    });

    /** A thumb stops at the other. A typed value goes to the daemon as it is, since the other end may be no limit. */
    function stopped(index, value) {
      const stop = index === 0 ? Math.min : Math.max;
      return wraps ? value : stop(value, values[1 - index] ?? value);
    }

    function move(index, value) {
      values[index] = value;
      draw();
      change(write(values, index, table));
    }

    function draw() {
      const shares = thumbs.map(({ range, number, isBeingTyped }, index) => {
        if (scale.valueAt(range.valueAsNumber) !== values[index]) range.value = scale.positionOf(values[index]);
        if (!isBeingTyped) number.value = values[index];
        range.ariaValueText = `${values[index]} ${unit}`;
        return (range.valueAsNumber - scale.first) / (scale.last - scale.first || 1);
      });
      const [from, to] = shares.length === 2 ? shares : [-1, shares[0]];
      rail.style.setProperty("--from", Math.min(from, to));
      rail.style.setProperty("--to", Math.max(from, to));
      rail.classList.toggle("wrapped", from > to);
      // Of two thumbs in one place, the one on top must be the one with room to move.
      thumbs[0].range.classList.toggle("on-top", from > 0.5);
    }

    rail.append(...thumbs.map(({ range }) => range));
    const title = html("span", {}, label, html("small", {}, unit));
    return {
      element: html("div", { className: "field" }, title, ...thumbs.map(({ number }) => number), rail),
      show(shown) {
        [table, values] = [shown, [...read(shown)]];
        draw();
      },
    };
  };
}

/** A slider for one key. */
export const amount = ({ key, unset = 0, ...rest }) =>
  slider({ read: (table) => [table[key] ?? unset], write: ([value]) => ({ [key]: value }), ...rest });

/** A slider for the keys `min_NAME` and `max_NAME`. Either is unset at its end of the scale. */
export function limits({ name, scale, ...rest }) {
  const keys = [`min_${name}`, `max_${name}`];
  const extremes = [scale.first, scale.last].map(scale.valueAt);
  return slider({
    scale,
    ends: ["from", "to"],
    read: (table) => keys.map((key, index) => table[key] ?? extremes[index]),
    write: (values, index) => ({ [keys[index]]: values[index] === extremes[index] ? null : values[index] }),
    ...rest,
  });
}

export function toggle({ label, key, read = (table) => table[key], write = (isOn) => ({ [key]: isOn }) }) {
  return (change) => {
    const input = html("input", { type: "checkbox", role: "switch", onchange: () => change(write(input.checked)) });
    return {
      element: html("label", { className: "field" }, html("span", {}, label), input),
      show: (table) => Object.assign(input, { checked: Boolean(read(table)) }),
    };
  };
}

/** A row of buttons, of which one is down. `options` maps each value to its caption. */
export function segments({ label, key, options, unset, write = (value) => ({ [key]: value }) }) {
  return (change) => {
    const radio = (value) => html("input", { type: "radio", name: key, value, onchange: () => change(write(value)) });
    const inputs = Object.keys(options).map(radio);
    const buttons = inputs.map((input) => html("label", {}, input, options[input.value]));
    return {
      element: html("div", { className: "segments", role: "radiogroup", ariaLabel: label }, ...buttons),
      show(table) {
        for (const input of inputs) input.checked = input.value === (table[key] ?? unset);
      },
    };
  };
}

/** A list of numbered `entries`, each with a `value` and a `name`. */
export function menu({ label, key, entries }) {
  return (change) => {
    const options = entries.map(({ value, name }) => html("option", { value }, name));
    const select = html("select", { onchange: () => change({ [key]: Number(select.value) }) }, ...options);
    return {
      element: html("label", { className: "field" }, html("span", {}, label), select),
      show(table) {
        if (select.value !== `${table[key]}`) select.value = table[key];
      },
    };
  };
}

/** Keeps `container` filled with fields. */
export class Form {
  #container;
  #signature;
  #fields = [];

  constructor(container) {
    this.#container = container;
  }

  /** `makers` and `change` are used only when `signature`, which is all that they depend on, has changed. */
  show(table, signature, makers, change) {
    if (JSON.stringify(signature) !== this.#signature) {
      this.#signature = JSON.stringify(signature);
      const focused = this.#container.contains(document.activeElement)
        ? this.#inputs().indexOf(document.activeElement)
        : -1;
      this.#fields = makers.filter(Boolean).map((make) => make(change));
      this.#container.replaceChildren(...this.#fields.map((field) => field.element));
      this.#inputs()[focused]?.focus();
    }
    for (const field of this.#fields) field.show(table);
  }

  #inputs() {
    return [...this.#container.querySelectorAll("input, select, button")];
  }
}
