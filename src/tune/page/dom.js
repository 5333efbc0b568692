// Builds elements. Strings always become text, so no name from the daemon is ever read as markup.

export const byId = (id) => document.getElementById(id);

export const byName = (keys) => Object.fromEntries(keys.map((key) => [key.name, key]));

export const count = (number) => number.toLocaleString("en");

export function html(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** A dot in the colour of the `--swatch` around it. */
export const swatch = () => html("i", { className: "swatch" });

export const caption = (label, unit) => html("span", {}, label, unit ? html("small", {}, unit) : "");

/** Leaves text that has not changed alone, so that it can be selected and is not read out again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Disables `control` if there is a `reason`, which becomes its title. Otherwise that is its `purpose`. */
export function disable(control, reason, purpose = "") {
  control.disabled = Boolean(reason);
  if (control.title !== (reason || purpose)) control.title = reason || purpose;
}

export function onKey(target, key, act) {
  target.addEventListener("keydown", (event) => event.key === key && act(event));
}

/** For a button that must not act twice on a double click, or on a key that is held down. */
export function onSinglePress(button, act) {
  button.onclick = ({ detail }) => detail > 1 || act();
  onKey(button, "Enter", (event) => event.repeat && event.preventDefault());
}

export const isPressed = (button) => button.ariaPressed === "true";

/** A path's outline of a rectangle. */
export const box = (x, y, width, height) => `M${x} ${y}h${width}v${height}h${-width}z`;
