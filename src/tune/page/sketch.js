// Turns presses on the picture into new zones and lines, and drags those that are there. It sees each press first, and
// leaves to the picture's own gestures those that are not for it.

import { byId, onKey } from "./dom.js";
import { distance, grip } from "./shapes.js";

/** In screen pixels. */
const REACH = { mouse: 8, pen: 10, touch: 18 };

export class Sketch {
  /** The `key` of the shape that the next presses draw. */
  tool = null;
  /** The `shape` under the pointer, and its `border` unless it is new. */
  draft = null;
  #viewport;
  #listener;
  #press = null;
  /** Those of a polygon that have been clicked. */
  #corners = [];

  /** `listener` has `borders()`, `changed()`, `chose(border)`, `drew(shape)` and `reshaped(border, shape)`. */
  constructor(viewport, listener) {
    [this.#viewport, this.#listener] = [viewport, listener];
    const stage = byId("stage");
    const handlers = { pointerdown: this.#start, pointermove: this.#move, pointerup: this.#release };
    for (const [name, handle] of Object.entries(handlers)) stage.addEventListener(name, handle.bind(this), true);
    stage.addEventListener("pointercancel", () => this.#press && this.take(this.tool));
    stage.addEventListener("dblclick", (event) => this.#removeCorner(event));
    stage.addEventListener("touchmove", (event) => this.#press && event.preventDefault(), { passive: false });
    onKey(window, "Escape", () => this.take(null));
  }

  /** Drops what was being drawn. */
  take(tool) {
    [this.tool, this.draft, this.#press, this.#corners] = [tool, null, null, []];
    this.#listener.changed();
  }

  #start(event) {
    if (event.button !== 0 || !event.isPrimary || !byId("frame").contains(event.target)) return;
    const held = this.tool ? {} : this.#gripAt(event);
    if (!held) return;
    event.stopPropagation();
    byId("stage").setPointerCapture(event.pointerId);
    this.#press = { ...held, pointerId: event.pointerId, from: this.#pointAt(event), hasMoved: false };
    if (held.border) this.#listener.chose(held.border);
  }

  #move(event) {
    const [press, to] = [this.#press, this.#pixelAt(event)];
    if (!press) byId("frame").classList.toggle("gripping", !this.tool && Boolean(this.#gripAt(event)));
    if (press && press.pointerId !== event.pointerId) return;
    if (press) press.hasMoved ||= distance(press.from, this.#pointAt(event)) > this.#reachOf(event) / 2;
    if (this.#corners.length > 0)
      this.draft = { shape: { key: "polygon", points: [...this.#corners, to], isOpen: true } };
    else if (press?.hasMoved) this.draft = { border: press.border, shape: press.dragTo?.(to) ?? this.#spanned(to) };
    else return;
    this.#listener.changed();
  }

  #release(event) {
    const press = this.#press;
    if (press?.pointerId !== event.pointerId) return;
    this.#press = null;
    if (this.tool === "polygon" && (this.#corners.length > 0 || !press.hasMoved)) this.#addCorner(event);
    else if (press.hasMoved) this.#finish(this.draft);
  }

  /** A press on the first corner or the last closes the polygon. */
  #addCorner(event) {
    const [points, point] = [this.#corners, this.#pixelAt(event)];
    const ends = points.length > 0 ? [points[0], points.at(-1)] : [];
    if (!ends.some((end) => distance(end, point) <= this.#reachOf(event))) points.push(point);
    else if (points.length > 2) return this.#finish({ shape: { key: "polygon", points } });
    this.draft = { shape: { key: "polygon", points, isOpen: true } };
    this.#listener.changed();
  }

  #removeCorner(event) {
    const { border, dragTo } = (!this.tool && this.#gripAt(event)) || {};
    if (dragTo?.corner === undefined || border.shape.points.length <= 3) return;
    this.#finish({ border, shape: { key: "polygon", points: border.shape.points.toSpliced(dragTo.corner, 1) } });
  }

  #finish({ border, shape }) {
    if (border) this.#listener.reshaped(border, shape);
    else this.#listener.drew(shape);
    this.take(null);
  }

  /** The new shape of a drag. A polygon's is a rectangle. */
  #spanned(to) {
    const from = this.#press.from.map(Math.round);
    return {
      key: this.tool,
      points: this.tool === "polygon" ? [from, [to[0], from[1]], to, [from[0], to[1]]] : [from, to],
    };
  }

  #gripAt(event) {
    const [point, reach] = [this.#pointAt(event), this.#reachOf(event)];
    const chosenFirst = this.#listener.borders().toSorted((a, b) => b.isChosen - a.isChosen);
    const grips = chosenFirst.map((border) => ({ border, dragTo: grip(border.shape, point, reach, border.isChosen) }));
    return grips.find(({ dragTo }) => dragTo);
  }

  /** As in the settings, a pixel's centre is at whole coordinates. */
  #pointAt(event) {
    return this.#viewport.pointAt(event).map((along) => along - 0.5);
  }

  #pixelAt(event) {
    return this.#viewport.pixelAt(this.#viewport.pointAt(event));
  }

  #reachOf({ pointerType }) {
    return (REACH[pointerType] ?? REACH.mouse) / this.#viewport.scale;
  }
}
