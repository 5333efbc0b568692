// The list of classes, and the settings of the chosen one.

import { post } from "./daemon.js";
import { byId, classColor, html, setText, swatch } from "./dom.js";
import { Form } from "./fields.js";
import { asItIs, asKind, cleanupFields, hasBaseline, matchFields, shapeFields } from "./kinds.js";
import { toast } from "./notices.js";

/** What the daemon looks for when no class is configured. */
const IMPLIED = { bright: { kind: "brightness" } };

/** A JSON string is also a quoted TOML key. */
const keyOf = (name) => `class.${JSON.stringify(name)}`;

const keysOf = (name, values) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [`${keyOf(name)}.${key}`, value]));

export class Classes {
  #changes;
  #redraw;
  #configured = {};
  #wanted;
  #listed;
  #forms = ["class-match", "class-cleanup", "class-shape"].map((id) => new Form(byId(id)));

  constructor(changes, redraw) {
    this.#changes = changes;
    this.#redraw = redraw;
    byId("remove-class").onclick = () => this.#remove();
    byId("add-class").onsubmit = (event) => {
      event.preventDefault();
      this.#add(event.target);
    };
  }

  get #tables() {
    return Object.keys(this.#configured).length > 0 ? this.#configured : IMPLIED;
  }

  /** In the order that gives them their colours. */
  get names() {
    return Object.keys(this.#tables).sort();
  }

  get #name() {
    return this.names.includes(this.#wanted) ? this.#wanted : this.names[0];
  }

  /** The chosen class's settings. */
  get chosen() {
    return this.#tables[this.#name];
  }

  /** `format` has the frames' `width`, `height` and `fullScale`. */
  show(configured, format) {
    this.#configured = configured;
    this.#showList();
    const [name, table] = [this.#name, this.chosen];
    const signature = [name, table.kind, hasBaseline(table), format];
    const change = (values) => this.#changes.set(keysOf(name, values));
    const fields = [matchFields(table, format, captureBackground), cleanupFields(format), shapeFields(table, format)];
    for (const [index, form] of this.#forms.entries()) form.show(table, signature, fields[index], change);
    document.body.style.setProperty("--class", classColor(this.names.indexOf(name)));
  }

  showCounts({ classes, counts }) {
    for (const chip of byId("classes").children) {
      setText(chip.lastElementChild, `${counts[classes.indexOf(chip.control.value)] ?? ""}`);
    }
  }

  /** Makes the chosen class match what the server suggests for a click. */
  async take({ color, brightness }) {
    const [name, before] = [this.#name, asItIs(this.chosen)];
    const isColor = color && (color.hue || before.kind === "color");
    const values = isColor ? asKind("color", color) : asKind("brightness", brightness);
    if (await this.#changes.set(keysOf(name, values))) {
      const undo = () => this.#changes.set(keysOf(name, before));
      toast(`“${name}” now matches that ${isColor ? "colour" : "brightness"}.`, { undo });
    }
  }

  #showList() {
    const list = byId("classes");
    if (JSON.stringify(this.names) !== this.#listed) {
      this.#listed = JSON.stringify(this.names);
      list.replaceChildren(...this.names.map((name, index) => this.#chip(name, index)));
    }
    for (const { control } of list.children) control.checked = control.value === this.#name;
    byId("remove-class").disabled = this.names.length === 1;
  }

  #chip(name, index) {
    const onchange = () => {
      this.#wanted = name;
      this.#redraw();
    };
    const input = html("input", { type: "radio", name: "class", value: name, ariaLabel: name, onchange });
    return html("label", {}, input, swatch(classColor(index)), html("span", {}, name), html("small", {}));
  }

  async #add(form) {
    const name = form.elements.name.value.trim();
    if (this.names.includes(name)) return toast(`There is already a class “${name}”.`, { isError: true });
    // The implied class would vanish as soon as another was configured.
    const kept = this.#tables === IMPLIED ? keysOf("bright", IMPLIED.bright) : {};
    if (await this.#changes.set({ ...kept, ...keysOf(name, { kind: "brightness" }) })) {
      this.#wanted = name;
      form.reset();
    }
  }

  async #remove() {
    const [name, table] = [this.#name, this.chosen];
    if (await this.#changes.set({ [keyOf(name)]: null })) {
      toast(`Removed “${name}”.`, { undo: () => this.#changes.set(keysOf(name, table)) });
    }
  }
}

async function captureBackground(use) {
  try {
    if (await use(await post("background"))) toast("This frame is now the background.");
  } catch (error) {
    toast(error.message, { isError: true });
  }
}
