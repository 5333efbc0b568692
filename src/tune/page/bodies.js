// Each body's settings, its pose in words, and its axes on the picture.

import { byId, html, setText, svg } from "./dom.js";
import { fieldsFor, menu } from "./fields.js";
import { Form } from "./form.js";
import { report } from "./notices.js";

const AXES = ["x", "y", "z"];

function describe({ position, error, seen, ambiguous }) {
  const place = position.map((value, axis) => `${AXES[axis]} ${value.toFixed(3)}`).join(", ");
  const doubt = ambiguous ? " · its tilt is ambiguous" : "";
  return `${place} · ${seen} points within ${error.toFixed(2)} px${doubt}`;
}

function axesOf({ name, axes: [[x, y], ...ends], ambiguous }, fontSize) {
  const lines = ends.map(([x2, y2], axis) => svg("line", { class: `axis-${AXES[axis]}`, x1: x, y1: y, x2, y2 }));
  const label = svg("text", { x: x - fontSize / 2, y: y - fontSize / 2, "font-size": fontSize }, name);
  return svg("g", { class: ambiguous ? "body ambiguous" : "body" }, ...lines, label);
}

export class BodyPanel {
  #changes;
  #className;
  /** By name: each body's `element`, `form` and `readout`. */
  #parts = new Map();

  constructor(changes) {
    this.#changes = changes;
    byId("add-body").onsubmit = (event) => {
      event.preventDefault();
      this.#add(event.target, event.submitter.value);
    };
  }

  /** A new body is made of the objects of `className`. */
  show(schema, className) {
    this.#className = className;
    const { body: bodies = {}, class: classes = {} } = this.#changes.config;
    for (const [name, { element }] of this.#parts) {
      if (!Object.hasOwn(bodies, name) && this.#parts.delete(name)) element.remove();
    }
    const keys = schema.bodyKeys();
    const names = Object.keys(classes).map((name) => ({ value: name, name }));
    for (const [name, table] of Object.entries(bodies)) {
      if (!this.#parts.has(name)) this.#parts.set(name, this.#make(name));
      const own = keys.filter((key) => key.name === "max_error" || (key.name !== "class" && table[key.name]));
      const choice =
        names.length > 1 &&
        menu(
          keys.find((key) => key.name === "class"),
          names,
        );
      this.#parts.get(name).form.show(["body", name], table, keys, [choice, ...fieldsFor(own)]);
    }
  }

  /** Says what a frame shows of each body, and returns their marks. */
  follow({ bodies, abandoned }, fontSize) {
    for (const [name, { readout }] of this.#parts) {
      const found = bodies.find((body) => body.name === name);
      const missing = abandoned.includes(name) ? "Not found: there are too many objects to try them all" : "Not found";
      setText(readout, found ? describe(found) : missing);
    }
    return bodies.filter((body) => body.axes).map((body) => axesOf(body, fontSize));
  }

  #make(name) {
    const onclick = async () =>
      report("body", await this.#changes.set(["body"], { [name]: null }), `Removed “${name}”.`);
    const remove = html("button", { type: "button", ariaLabel: `Remove body ${name}`, onclick }, "×");
    const [fields, readout] = [html("div"), html("p", { className: "readout" })];
    const title = html("div", { className: "field" }, html("span", {}, html("strong", {}, name)), remove);
    const element = html("div", {}, title, readout, fields);
    byId("bodies").append(element);
    return { element, readout, form: new Form(fields, this.#changes) };
  }

  /** `key` is "markers" or "corners". The points are any numbers, three at a time. */
  async #add(form, key) {
    const [name, typed] = ["name", "points"].map((box) => form.elements[box].value.trim());
    const numbers = typed
      .replaceAll("−", "-")
      .split(/[\s,;[\]()]+/)
      .filter(Boolean)
      .map(Number);
    if (this.#parts.has(name)) return report("body", { error: `There is already a body “${name}”.` });
    if (numbers.length % 3 !== 0 || !numbers.every(Number.isFinite)) {
      return report("body", { error: "A body's points are numbers: x, y and z for each." });
    }
    const points = Array.from({ length: numbers.length / 3 }, (_, index) => numbers.slice(3 * index, 3 * index + 3));
    const outcome = await this.#changes.set(["body"], { [name]: { class: this.#className, [key]: points } });
    if (report("body", outcome, `Added “${name}”.`)) form.reset();
  }
}
