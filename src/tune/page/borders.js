// The list of zones and lines with their live counts, their outlines on the picture, and the chosen one's settings.

import { byId, byName, count, disable, html, onSinglePress, setText } from "./dom.js";
import { fieldsFor, toggle } from "./fields.js";
import { Form } from "./form.js";
import { report, tell } from "./notices.js";
import { drawShape, isDrawable, settingOf, shapeOf } from "./shapes.js";
import { Sketch } from "./sketch.js";

/** By the setting that holds each kind of shape. */
const HINTS = {
  points: "Drag the line across the picture. Its arrow will point forward.",
  circle: "Drag from the circle's centre to its rim.",
  polygon: "Click each corner and then the first again, or drag out a rectangle.",
};

export class Borders {
  #changes;
  #viewer;
  #form;
  #sketch;
  #schema;
  #wanted;
  /** Each has its `table`, `name`, `id`, `settings`, `shape` and `isChosen`. */
  #borders = [];

  constructor(changes, viewer) {
    [this.#changes, this.#viewer, this.#form] = [changes, viewer, new Form(byId("border"), changes)];
    this.#sketch = new Sketch(viewer.viewport, {
      borders: () => this.#borders,
      changed: () => this.draw(),
      chose: ({ id }) => this.#choose(id),
      drew: (shape) => this.#add(shape),
      reshaped: ({ table, name }, shape) => this.#set([table, name], settingOf(shape)),
    });
    for (const button of byId("tools").children) {
      button.onclick = () => {
        this.#sketch.take(this.#sketch.tool === button.value ? null : button.value);
        if (this.#sketch.tool) tell(HINTS[button.value]);
        byId("frame").scrollIntoView({ block: "nearest" });
      };
    }
    onSinglePress(byId("remove-border"), () => {
      const { table, name } = this.#chosen;
      this.#set([table], { [name]: null }, `Removed “${name}”.`);
    });
  }

  get #chosen() {
    return this.#borders.find(({ isChosen }) => isChosen);
  }

  show(schema) {
    this.#schema = schema;
    const { config } = this.#changes;
    const earlier = new Map(this.#borders.map(({ id, shape }) => [id, shape]));
    const listed = ["line", "zone"].flatMap((table) =>
      Object.entries(config[table] ?? {})
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([name, settings]) => ({ table, name, id: `${table} ${name}`, settings })),
    );
    const chosen = listed.find(({ id }) => id === this.#wanted) ?? listed[0];
    this.#borders = listed.map((border) => ({
      ...border,
      shape: isDrawable(border.settings) ? shapeOf(border.settings) : earlier.get(border.id),
      isChosen: border === chosen,
    }));
    this.#showList();
    this.#showForm(Object.keys(config.class ?? {}));
    disable(byId("remove-border"), !chosen && "There is no zone or line yet.", `Remove “${chosen?.name}”`);
    this.draw();
  }

  /** For when the picture, its counts or the view have changed. */
  draw() {
    const [{ tool, draft }, { viewport }] = [this.#sketch, this.#viewer];
    for (const button of byId("tools").children) button.ariaPressed = button.value === tool;
    byId("frame").classList.toggle("sketching", tool !== null);
    const drawn = this.#borders.map((border, index) => {
      const [brief, full] = this.#totalsOf(border);
      setText(byId("borders").children[index].lastElementChild, full);
      const shape = draft?.border?.id === border.id ? draft.shape : border.shape;
      return drawShape(shape, `${border.name}: ${brief}`, border.isChosen, viewport);
    });
    if (draft && !draft.border) drawn.push(drawShape(draft.shape, "", true, viewport));
    byId("outlines").replaceChildren(...drawn);
  }

  /** In brief and in full. */
  #totalsOf({ table, name }) {
    const all = this.#viewer.previews.shown?.[`${table}s`] ?? {};
    if (!Object.hasOwn(all, name)) return ["", ""];
    const totals = all[name];
    const full = (table === "zone" ? ["inside", "entered"] : ["forward", "backward"]).map((key) => [
      count(totals[key]),
      key,
    ]);
    const [[first], [second]] = full;
    const brief = table === "zone" ? `${first} of ${second}` : `+${first} −${second}`;
    return [brief, full.map((words) => words.join(" ")).join(", ")];
  }

  #showList() {
    const [list, ids] = [byId("borders"), this.#borders.map(({ id }) => id)];
    if (JSON.stringify([...list.children].map(({ control }) => control.value)) !== JSON.stringify(ids)) {
      const row = ({ id, name }) => {
        const properties = {
          type: "radio",
          name: "border",
          value: id,
          ariaLabel: id,
          onchange: () => this.#choose(id),
        };
        return html("label", {}, html("input", properties), html("span", {}, name), html("small", {}));
      };
      list.replaceChildren(...this.#borders.map(row));
    }
    for (const { control } of list.children) control.checked = control.value === this.#chosen.id;
  }

  #showForm(classes) {
    if (!this.#chosen) return this.#form.show([], {}, [], []);
    const { table, name, settings, shape } = this.#chosen;
    const keys = this.#schema.namedKeys(table);
    const plain = keys.filter(({ name }) => name === shape.key || !(name in HINTS || name === "classes"));
    const counted = settings.classes ?? classes;
    const switchOf = (own) => {
      const write = (isOn) => {
        const wanted = classes.filter((other) => (other === own ? isOn : counted.includes(other)));
        return { classes: wanted.length === classes.length ? null : wanted };
      };
      const key = { ...byName(keys).classes, label: `Count “${own}”`, classes, counted };
      return toggle(key, { read: () => counted.includes(own), write });
    };
    const switches = classes.length > 1 ? classes.map(switchOf) : [];
    this.#form.show([table, name], settings, keys, [...fieldsFor(plain), ...switches]);
  }

  #choose(id) {
    this.#wanted = id;
    this.show(this.#schema);
  }

  async #add(shape) {
    const [table, box] = [shape.key === "points" ? "line" : "zone", byId("border-name")];
    const isTaken = (name) => Object.hasOwn(this.#changes.config[table] ?? {}, name);
    const stem = box.value.trim();
    let name = stem;
    for (let number = stem ? 2 : 1; name === "" || isTaken(name); number += 1) name = `${stem || table}${number}`;
    [this.#wanted, box.value] = [`${table} ${name}`, ""];
    if (!(await this.#set([table], { [name]: settingOf(shape) }, `“${name}” is counting.`))) box.value ||= stem;
  }

  async #set(path, values, news) {
    return report("border", await this.#changes.set(path, values), news);
  }
}
