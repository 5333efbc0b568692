// Reads what the configuration's JSON Schema says of each key: its label, help, range and default.

export const capitalized = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export class Schema {
  #root;

  constructor(root) {
    this.#root = root;
  }

  /** The keys of the table `name`, such as "detect". */
  keysOf(name) {
    return this.#keys(this.#root.properties[name]);
  }

  /** The keys of each table within `name`, such as "zone". */
  namedKeys(name) {
    return this.#keys(this.#root.properties[name].additionalProperties);
  }

  /** The keys that a class of `kind` takes, with that kind's defaults. Without a kind, all of them. */
  classKeys(kind) {
    const keys = this.namedKeys("class");
    if (!kind) return keys;
    const taken = keys.filter(({ kinds }) => !kinds || kind in kinds);
    return taken.map((key) => (key.kinds ? { ...key, unset: key.kinds[kind] } : key));
  }

  bodyKeys() {
    return this.#keys(this.#root.properties.body.additionalProperties);
  }

  get maxClasses() {
    return this.#root.properties.class.maxProperties;
  }

  #keys(table) {
    const [{ properties }] = this.#forms(table);
    return Object.entries(properties).map(([name, property]) => this.#key(name, property));
  }

  /** The plain schemas of which a value must match one. */
  #forms({ $ref, anyOf, oneOf, ...own }) {
    const others = $ref ? [this.#root.$defs[$ref.split("/").at(-1)]] : (anyOf ?? oneOf);
    return others ? others.flatMap((other) => this.#forms(other)).map((form) => ({ ...form, ...own })) : [own];
  }

  #key(name, property) {
    const forms = this.#forms(property).filter(({ type }) => type !== "null");
    const choicesOf = (form) => form.enum ?? ("const" in form ? [form.const] : null);
    const typeOf = (form) => (choicesOf(form) ? "choice" : [form.type].flat().find((type) => type !== "null"));
    const types = new Set(forms.map(typeOf));
    const [first] = forms;
    const [number] = first.items ? this.#forms(first.items) : forms;
    const isNumber = ["integer", "number"].includes(typeOf(number));
    const isPair = isNumber && first.minItems === 2 && first.maxItems === 2;
    const plain = isPair ? "pair" : isNumber && !first.items ? "number" : typeOf(first);
    return {
      name,
      label: property.title ?? capitalized(name),
      help: (property.description ?? "").replaceAll("`", ""),
      unit: property["x-unit"] ?? "",
      /** "boolean", "number", "pair", "choice", "string", or something that is typed as in the file. */
      type: types.size === 1 ? plain : "mixed",
      choices: forms.flatMap((form) => choicesOf(form) ?? []).filter((choice) => choice !== null),
      isWhole: typeOf(number) === "integer",
      min: number.minimum,
      max: number.maximum,
      slider: property["x-slider"],
      step: property["x-step"],
      wraps: property["x-wraps"] ?? false,
      kinds: property["x-kinds"],
      unset: property.default ?? null,
    };
  }
}
