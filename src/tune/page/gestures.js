// Turns the mouse, fingers and keys on the picture into clicks, regions and moves of the view.

import { byId, isPressed, onKey } from "./dom.js";

/** In screen pixels: how far a press may move and be a click, and how far that may miss. */
const SLOP = { mouse: 6, pen: 8, touch: 14 };
/** In screen pixels, and at least one of the frame's. */
const KEY_STEP = 12;
const SHIFT_FACTOR = 8;
/** The wheel doubles the zoom over this many pixels. */
const [WHEEL_DOUBLING, WHEEL_LINE] = [200, 40];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

const middle = (a, b) => ({ clientX: (a.clientX + b.clientX) / 2, clientY: (a.clientY + b.clientY) / 2 });

export class Gestures {
  #viewport;
  #listener;
  /** The latest event of each pointer that is down. */
  #pointers = new Map();
  /** Its `kind` is "click" until it has moved, and then "region" or "pan". */
  #press = null;

  /** `listener` has `clicked({x, y, slack})`, `dragging(region)`, `dragged(region)` and `hovered(pixel)`. */
  constructor(element, viewport, listener) {
    [this.#viewport, this.#listener] = [viewport, listener];
    element.onpointerdown = (event) => {
      if (event.button > 1) return;
      element.setPointerCapture(event.pointerId);
      this.#start(event);
    };
    element.onpointermove = (event) => this.#move(event);
    element.onpointerup = (event) => this.#release(event);
    element.onpointercancel = ({ pointerId }) => this.#pointers.delete(pointerId) && this.#cancel();
    element.onpointerleave = () => listener.hovered(null);
    element.onkeydown = (event) => this.#key(event);
    onKey(window, "Escape", () => this.#cancel());
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    // One finger may scroll the page, but two pinch the picture.
    const keepPinch = (event) => event.touches.length > 1 && event.cancelable && event.preventDefault();
    element.addEventListener("touchmove", keepPinch, { passive: false });
  }

  /** While it is, the picture must hold still. */
  get isAiming() {
    return this.#press !== null && this.#press.kind !== "pan";
  }

  #start(event) {
    this.#pointers.set(event.pointerId, event);
    const pans = this.#pointers.size > 1 || event.button === 1;
    this.#cancel();
    this.#press = { start: event, pixel: this.#pixelAt(event), kind: pans ? "pan" : "click" };
  }

  #move(event) {
    const [press, last] = [this.#press, this.#pointers.get(event.pointerId)];
    this.#listener.hovered(this.#pixelAt(event));
    if (!press || !last) return;
    if (press.kind === "click") {
      if (distance(event, press.start) < slopOf(event)) return;
      const drawsAnyway = event.shiftKey || (event.pointerType === "mouse" && !this.#viewport.isZoomed);
      press.kind = isPressed(byId("draw")) || drawsAnyway ? "region" : "pan";
    }
    this.#pointers.set(event.pointerId, event);
    if (press.kind === "region") return this.#listener.dragging(this.#regionTo(event));

    const other = [...this.#pointers.values()].find(({ pointerId }) => pointerId !== event.pointerId);
    const [from, to] = other ? [middle(last, other), middle(event, other)] : [last, event];
    this.#viewport.pan([from.clientX - to.clientX, from.clientY - to.clientY]);
    if (other) this.#viewport.zoomBy(distance(event, other) / (distance(last, other) || 1), this.#viewport.pointAt(to));
  }

  #release(event) {
    const press = this.#press;
    if (!this.#pointers.delete(event.pointerId) || this.#pointers.size > 0 || !press) return;
    if (press.kind === "region") this.#listener.dragged(this.#regionTo(event));
    if (press.kind === "click") this.#click(press.pixel, slopOf(event));
    this.#cancel();
  }

  #cancel() {
    if (this.#press?.kind === "region") this.#listener.dragging(null);
    this.#press = null;
  }

  #click([x, y], slop) {
    this.#listener.clicked({ x, y, slack: Math.round((1.5 * slop) / this.#viewport.scale) });
  }

  #wheel(event) {
    // Where the page can scroll, the wheel alone is for that.
    if (!event.ctrlKey && document.documentElement.scrollHeight > innerHeight) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE);
    this.#viewport.zoomBy(2 ** (-pixels / WHEEL_DOUBLING), this.#viewport.pointAt(event));
  }

  #key(event) {
    const viewport = this.#viewport;
    const step = Math.max(KEY_STEP, viewport.scale) * (event.shiftKey ? SHIFT_FACTOR : 1);
    const actions = {
      "+": () => viewport.zoomBy(2),
      "=": () => viewport.zoomBy(2),
      "-": () => viewport.zoomBy(0.5),
      0: () => viewport.showAll(),
      Enter: () => this.#click(viewport.pixelAt(viewport.aim), SLOP.mouse),
    };
    const arrow = ARROWS[event.key];
    const act = arrow ? () => viewport.steer(arrow.map((along) => along * step)) : actions[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
    this.#listener.hovered(viewport.pixelAt(viewport.aim));
  }

  #pixelAt(event) {
    return this.#viewport.pixelAt(this.#viewport.pointAt(event));
  }

  #regionTo(event) {
    const [[x0, y0], [x1, y1]] = [this.#press.pixel, this.#pixelAt(event)];
    return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0) + 1, Math.abs(y1 - y0) + 1];
  }
}

const slopOf = ({ pointerType }) => SLOP[pointerType] ?? SLOP.mouse;
