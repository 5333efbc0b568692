// Builds elements. Strings always become text, so no name from the daemon is ever read as markup.

const CLASS_COLORS = ["#3ddc97", "#ff6ad5", "#4db8ff", "#ffa14a", "#ff6b6b", "#b18cff", "#4fe3e3", "#e8dc4a"];

export const byId = (id) => document.getElementById(id);

export const classColor = (index) => CLASS_COLORS[index % CLASS_COLORS.length];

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

export function swatch(color) {
  const element = html("i", { className: "swatch" });
  element.style.background = color;
  return element;
}

/** Leaves text that has not changed alone, so that it can be selected and is not read out again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** A path's outline of a rectangle. */
export const box = (x, y, width, height) => `M${x} ${y}h${width}v${height}h${-width}z`;
