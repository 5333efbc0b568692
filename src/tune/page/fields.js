// A field for each type of key in the schema, so that a new setting needs no change here.

import { Boxes } from "./boxes.js";
import { caption, html } from "./dom.js";
import { capitalized } from "./schema.js";
import { scaleFor, slider } from "./slider.js";

/** More choices than this get a menu. */
const MAX_SEGMENTS = 4;

/** What a field of one `key` has in any case. */
export const about = (key) => ({ labels: { [key.name]: key.label }, help: key.help, id: key });

export const settingOf = (key, table) => table[key.name] ?? key.unset;

/** Fields for `keys`, in their order. `min_NAME` and `max_NAME` share one. */
export function fieldsFor(keys) {
  const twin = ({ name, type }, own, other) =>
    type === "number" && name.startsWith(own) && keys.find((key) => key.name === name.replace(own, other));
  const makers = { boolean: toggle, number: amount, pair: span, choice };
  return keys
    .filter((key) => !twin(key, "max_", "min_"))
    .map((key) => {
      const greatest = twin(key, "min_", "max_");
      return greatest ? limits(key, greatest) : (makers[key.type] ?? text)(key);
    });
}

export function amount(key, { read = (table) => [settingOf(key, table)] } = {}) {
  const write = ([value]) => ({ [key.name]: value });
  return slider({ ...key, ...about(key), scale: scaleFor(key), ends: [key], read, write });
}

/** For a list of two numbers. */
function span(key) {
  const read = (table) => settingOf(key, table) ?? [null, null];
  const write = (values) => {
    const bounds = values.map((value, index) => value ?? [key.min, key.max][index] ?? values[1 - index]);
    return { [key.name]: values.every((value) => value === null) ? null : bounds };
  };
  const ends = ["from", "to"].map((end) => ({ ...key, label: `${key.label} ${end}` }));
  return slider({ ...key, ...about(key), scale: scaleFor(key), ends, read, write, track: `of-${key.name}` });
}

/** Either key is unset at its end of the scale. */
function limits(least, greatest) {
  const [keys, label] = [[least, greatest], capitalized(least.name.slice("min_".length))];
  const ends = keys.map((key, index) => ({ ...key, label: `${label} ${["from", "to"][index]}` }));
  return slider({
    labels: Object.fromEntries(ends.map((end) => [end.name, end.label])),
    label,
    unit: least.unit,
    help: `${least.help} ${greatest.help}`,
    scale: scaleFor(greatest),
    ends,
    isOpen: true,
    read: (table) => keys.map((key) => settingOf(key, table)),
    write: (values, index) => ({ [keys[index].name]: values[index] }),
  });
}

export function toggle(
  key,
  { read = (table) => settingOf(key, table), write = (isOn) => ({ [key.name]: isOn }) } = {},
) {
  function make(control) {
    const input = html("input", { type: "checkbox", role: "switch" });
    input.onchange = () => control.change(write(input.checked));
    return {
      element: html("label", { className: "field" }, caption(key.label), input),
      show: (table) => Object.assign(input, { checked: Boolean(read(table)) }),
    };
  }
  return { ...about(key), make };
}

function choice(key) {
  const entries = key.choices.map((value) => ({ value, name: capitalized(`${value}`) }));
  if (key.unset === null) entries.unshift({ value: null, name: "Off" });
  return entries.length > MAX_SEGMENTS ? menu(key, entries) : segments(key, entries);
}

/** A row of buttons, of which one is down. Each of the `entries` has a `value` and a `name`. */
export function segments(key, entries, { choose, isCaptioned = true } = {}) {
  function make(control) {
    const onchange = (value) => (choose ? choose(value, control) : control.change({ [key.name]: value }));
    const radio = ({ value }) => html("input", { type: "radio", name: key.label, onchange: () => onchange(value) });
    const inputs = entries.map(radio);
    const buttons = inputs.map((input, index) => html("label", {}, input, entries[index].name));
    const group = html("div", { className: "segments", role: "radiogroup", ariaLabel: key.label }, ...buttons);
    return {
      element: html("div", { className: "field" }, isCaptioned ? caption(key.label) : "", group),
      show(table) {
        for (const [index, input] of inputs.entries()) input.checked = entries[index].value === settingOf(key, table);
      },
    };
  }
  return { ...about(key), make };
}

export function menu(key, entries) {
  function make(control) {
    const select = html("select", {}, ...entries.map(({ name }) => html("option", {}, name)));
    select.onchange = () => control.change({ [key.name]: entries[select.selectedIndex].value });
    return {
      element: html("label", { className: "field" }, caption(key.label), select),
      show(table) {
        const index = entries.findIndex(({ value }) => value === settingOf(key, table));
        if (select.selectedIndex !== index) select.selectedIndex = index;
      },
    };
  }
  return { ...about(key), id: [key, entries], make };
}

/** For text, and for any other value as it would be written in the file. */
function text(key) {
  const written = (value) => (value === null || typeof value === "string" ? value : JSON.stringify(value));
  function parsed(typed) {
    try {
      return key.type === "string" ? typed : JSON.parse(typed);
    } catch {
      return typed;
    }
  }
  function make(control) {
    const boxes = new Boxes(control, [{ placeholder: key.placeholder ?? "none", spellcheck: false }], () => {
      const typed = boxes.inputs[0].value.trim();
      return control.change({ [key.name]: typed === "" ? null : parsed(typed) });
    });
    return {
      element: html("label", { className: "field" }, caption(key.label, key.unit), ...boxes.inputs),
      show: (table) => boxes.show([written(settingOf(key, table))]),
      discard: () => boxes.discard(),
    };
  }
  return { ...about(key), make };
}
