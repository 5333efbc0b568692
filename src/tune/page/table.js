// The table of every object. Only the rows near the screen exist, and the server sorts and sends just those.

import { byId, count, html, onKey, setText, swatch } from "./dom.js";

/** In screen pixels, as in readouts.css. */
const ROW_HEIGHT = 22;
/** Rows beyond each end of the screen. */
const SPARE_ROWS = 20;

const fixed = (number, decimals) => number?.toFixed(decimals) ?? "–";

/** Each column's heading and text, by the name that the server sorts by. */
const COLUMNS = {
  class: ["Class", (object) => object.class],
  id: ["Id", ({ id, merged }) => `${id ?? "–"}${merged ? "+" : ""}`],
  x: ["x", ({ x }) => fixed(x, 2)],
  y: ["y", ({ y }) => fixed(y, 2)],
  area: ["Area", ({ area }) => count(area)],
  major: ["Major", ({ major }) => fixed(major, 1)],
  minor: ["Minor", ({ minor }) => fixed(minor, 1)],
  angle: ["Angle", ({ angle }) => (angle === null ? "–" : `${fixed((angle * 180) / Math.PI, 1)}°`)],
};

export class Table {
  #listener;
  #order = {};
  #objects = [];

  /** `listener` has `moved()`, for when other rows are needed, and `chose(object)`. */
  constructor(listener) {
    this.#listener = listener;
    byId("headings").append(...Object.keys(COLUMNS).map((name) => this.#heading(name)));
    byId("scroller").onscroll = listener.moved;
    new ResizeObserver(listener.moved).observe(byId("scroller"));
  }

  /** The stretch to ask the server for. */
  get rows() {
    const { scrollTop, clientHeight } = byId("scroller");
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT / SPARE_ROWS) - 1) * SPARE_ROWS;
    return { first, count: Math.ceil(clientHeight / ROW_HEIGHT) + 3 * SPARE_ROWS, descending: false, ...this.#order };
  }

  show({ rows, firstRow, listed, found }, colorOf) {
    this.#objects = rows;
    const body = byId("rows");
    Object.assign(body.style, {
      height: `${listed * ROW_HEIGHT}px`,
      paddingTop: `${Math.min(firstRow, listed) * ROW_HEIGHT}px`,
    });
    body.parentElement.ariaRowCount = listed + 1;
    // Rows are used again, as one that was replaced between press and release would get no click.
    while (body.children.length > rows.length) body.lastElementChild.remove();
    while (body.children.length < rows.length) body.append(this.#row(body.children.length));
    for (const [index, object] of rows.entries()) {
      const row = body.children[index];
      row.ariaRowIndex = firstRow + index + 2;
      row.style.setProperty("--swatch", colorOf(object.class));
      for (const [column, [, text]] of Object.values(COLUMNS).entries())
        setText(row.cells[column].lastChild, text(object));
    }
    const all = `${count(found)} object${found === 1 ? "" : "s"}`;
    setText(byId("listed"), listed < found ? `Largest ${count(listed)} of ${count(found)}` : all);
  }

  #heading(name) {
    const onclick = () => {
      this.#order = { by: name, descending: this.#order.by === name && !this.#order.descending };
      for (const other of byId("headings").children) other.ariaSort = null;
      heading.ariaSort = this.#order.descending ? "descending" : "ascending";
      byId("scroller").scrollTop = 0;
      this.#listener.moved();
    };
    const heading = html("th", { scope: "col" }, html("button", { type: "button", onclick }, COLUMNS[name][0]));
    return heading;
  }

  #row(index) {
    const cells = Object.keys(COLUMNS).map((name) => html("td", {}, name === "class" ? swatch() : "", new Text()));
    const onclick = () => this.#listener.chose(this.#objects[index]);
    const row = html("tr", { tabIndex: 0, onclick }, ...cells);
    onKey(row, "Enter", onclick);
    return row;
  }
}
