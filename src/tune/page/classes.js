// The list of classes, and the settings of the chosen one.

import { classColors } from "./colors.js";
import { byId, byName, count, disable, html, onSinglePress, setText, swatch } from "./dom.js";
import { Form, inWords } from "./form.js";
import { classFields, isAutomatic } from "./kinds.js";
import { report, tell } from "./notices.js";

/** What the daemon looks for when no class is configured. */
const IMPLIED = "bright";

/** Unbounded, a colour class would match every pixel. */
const FIRST_VALUES = { color: { saturation: [40, 100], value: [20, 100] } };

export class Classes {
  #changes;
  #listener;
  #schema;
  #forms;
  #wanted;
  /** Each class's settings by its name, in order. */
  #tables = new Map();
  #colors = new Map();
  /** By name and then by kind: a class's last fixed `thresholds`, and in `kinds` what it was last tuned to. */
  #memories = new Map();

  /** `listener` has `chose()` and `relearned()`. */
  constructor(changes, listener) {
    [this.#changes, this.#listener] = [changes, listener];
    this.#forms = ["class-match", "class-cleanup", "class-shape"].map((id) => new Form(byId(id), changes));
    onSinglePress(byId("remove-class"), () => this.#remove());
    byId("add-class").oninput = () => showNameMistake("");
    byId("add-class").onsubmit = (event) => {
      event.preventDefault();
      this.#add(event.target.elements.name);
    };
  }

  get name() {
    return this.#tables.has(this.#wanted) ? this.#wanted : this.#tables.keys().next().value;
  }

  /** The chosen class's settings. */
  get chosen() {
    return this.#tables.get(this.name);
  }

  /** A frame may still hold a class that has just been removed. */
  colorOf = (name) => this.#colors.get(name) ?? "gray";

  /** `format` has the frames' `width`, `height`, `white` and `fullScale`. */
  show(schema, format) {
    this.#schema = schema;
    const configured = Object.entries(this.#changes.config.class ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
    const kind = byName(schema.classKeys()).kind.unset;
    const tables = configured.length > 0 ? configured : [[IMPLIED, {}]];
    this.#tables = new Map(tables.map(([name, table]) => [name, { kind, ...table }]));
    this.#colors = classColors(this.#tables);
    for (const [name, table] of this.#tables) this.#remember(name, table);
    this.#showList();

    const { name, chosen } = this;
    const keys = schema.classKeys(chosen.kind);
    const sections = classFields(chosen, keys, format, {
      switchKind: (kind, control) => this.#switchKind(name, kind, control),
      lastThreshold: () => this.#memories.get(name).thresholds[chosen.kind] ?? null,
      capture: (control) => this.#capture(control),
      learn: (control) => this.#learn(name, control),
    });
    for (const [index, form] of this.#forms.entries()) form.show(["class", name], chosen, keys, sections[index]);
    document.body.style.setProperty("--class", this.colorOf(name));
  }

  showCounts({ classes, counts }) {
    for (const chip of byId("classes").children) {
      const found = counts[classes.indexOf(chip.control.value)];
      setText(chip.lastElementChild, found === undefined ? "" : count(found));
    }
  }

  /** Makes the class `name` match what the server suggests for a click. */
  async take(name, { color, brightness }) {
    if (!this.#tables.has(name)) return;
    const isColor = color && (color.hue || this.#tables.get(name).kind === "color");
    const values = isColor ? this.#asKind(name, "color", color) : this.#asKind(name, "brightness", brightness);
    const { error, warnings } = await this.#changes.set(["class", name], values);
    const labelOf = (key) => byName(this.#schema.classKeys())[key]?.label;
    const outcome = { error: error && inWords(error, ["class", name], labelOf), warnings };
    report("click", outcome, `“${name}” now matches that ${isColor ? "colour" : "brightness"}.`);
  }

  #remember(name, table) {
    if (!this.#memories.has(name)) this.#memories.set(name, { kinds: {}, thresholds: {} });
    const memory = this.#memories.get(name);
    memory.kinds[table.kind] = table;
    if (!isAutomatic(table.min)) memory.thresholds[table.kind] = table.min;
  }

  /** The keys that make the class one of `kind`, as it last was but for `values`. The daemon refuses other kinds'. */
  #asKind(name, kind, values = {}) {
    const last = { ...(this.#memories.get(name).kinds[kind] ?? FIRST_VALUES[kind]), ...values };
    const keys = this.#schema.classKeys().filter((key) => key.kinds);
    return { kind, ...Object.fromEntries(keys.map((key) => [key.name, last[key.name] ?? null])) };
  }

  async #switchKind(name, kind, control) {
    // What it last had may never suit again, as when its background's file has gone.
    if (!(await control.change(this.#asKind(name, kind)))) delete this.#memories.get(name).kinds[kind];
  }

  async #capture(control) {
    const { reply, error } = await this.#changes.make("background");
    if (error) control.refuse(`Capture background: ${error}`);
    else if (await control.change({ reference: reply })) tell("The scene as it is now is the background.");
  }

  /** A class that has just lost its reference learns anyway, and other classes then keep what they have learned. */
  async #learn(name, control) {
    if (this.#tables.get(name).reference) {
      if (!(await control.change({ reference: null }))) return;
    } else {
      const { error } = await this.#changes.make("relearn");
      if (error) return control.refuse(`Learn background: ${error}`);
      this.#listener.relearned();
    }
    tell("The next frames become the background.");
  }

  #showList() {
    const [list, names] = [byId("classes"), [...this.#tables.keys()]];
    if (JSON.stringify([...list.children].map(({ control }) => control.value)) !== JSON.stringify(names)) {
      list.replaceChildren(...names.map((name) => this.#chip(name)));
    }
    for (const chip of list.children) {
      chip.control.checked = chip.control.value === this.name;
      chip.style.setProperty("--swatch", this.colorOf(chip.control.value));
    }
    const { maxClasses } = this.#schema;
    disable(byId("add"), names.length >= maxClasses && `There can be at most ${maxClasses} classes.`);
    disable(byId("remove-class"), names.length === 1 && "The only class cannot be removed.", `Remove “${this.name}”`);
  }

  #chip(name) {
    const onchange = () => {
      this.#wanted = name;
      this.#listener.chose();
    };
    const input = html("input", { type: "radio", name: "class", value: name, ariaLabel: name, onchange });
    return html("label", {}, input, swatch(), html("span", {}, name), html("small", {}));
  }

  async #add(box) {
    const name = box.value.trim();
    if (name === "") return showNameMistake("New class needs a name.");
    if (this.#tables.has(name)) return showNameMistake(`New class needs another name: there is already a “${name}”.`);
    const table = { kind: byName(this.#schema.classKeys()).kind.unset };
    // The implied class would vanish as soon as another was configured.
    const kept = Object.keys(this.#changes.config.class ?? {}).length === 0 ? { [IMPLIED]: table } : {};
    this.#memories.delete(name);
    [this.#wanted, box.value] = [name, ""];
    const { error } = await this.#changes.set(["class"], { ...kept, [name]: table });
    showNameMistake(error ? `New class “${name}”: ${error}` : "");
    if (error) box.value ||= name;
  }

  async #remove() {
    const { name, chosen } = this;
    // Undo must not fill the file with defaults.
    const keys = byName(this.#schema.classKeys());
    const isOwn = ([key, value]) => key === "kind" || (value !== null && value !== keys[key]?.unset);
    const before = Object.fromEntries(Object.entries(chosen).filter(isOwn));
    report("remove", await this.#changes.set(["class"], { [name]: null }, { before }), `Removed “${name}”.`);
  }
}

function showNameMistake(message) {
  setText(byId("name-mistake"), message);
  byId("name-mistake").hidden = message === "";
}
