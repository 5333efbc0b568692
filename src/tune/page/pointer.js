// Turns clicks and drags on the picture into pixels and regions of the frame.

/** A press that moves less than this, in screen pixels, is a click. */
const SLOP = 6;

export class Pointer {
  #element;
  #listener;
  #press = null;

  /** `listener` has `size()`, `clicked(x, y)`, `dragging(region)`, `dragged(region)` and `cancelled()`. */
  constructor(element, listener) {
    this.#element = element;
    this.#listener = listener;
    element.onpointerdown = (event) => {
      if (event.button !== 0 || !event.isPrimary) return;
      element.setPointerCapture(event.pointerId);
      this.#press = { start: event, region: null };
    };
    element.onpointermove = (event) => this.#move(event);
    element.onpointerup = () => this.#release();
    element.onpointercancel = () => this.#cancel();
    addEventListener("keydown", (event) => event.key === "Escape" && this.#cancel());
  }

  /** While it is, the picture must hold still. */
  get isDown() {
    return this.#press !== null;
  }

  #move(event) {
    const press = this.#press;
    if (press?.start.pointerId !== event.pointerId) return;
    if (!press.region && Math.hypot(event.clientX - press.start.clientX, event.clientY - press.start.clientY) < SLOP)
      return;
    const [[x0, y0], [x1, y1]] = [this.#pixelAt(press.start), this.#pixelAt(event)];
    press.region = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0) + 1, Math.abs(y1 - y0) + 1];
    this.#listener.dragging(press.region);
  }

  #release() {
    if (!this.#press) return;
    const { start, region } = this.#press;
    this.#press = null;
    if (region) this.#listener.dragged(region);
    else this.#listener.clicked(...this.#pixelAt(start));
  }

  #cancel() {
    this.#press = null;
    this.#listener.cancelled();
  }

  #pixelAt({ clientX, clientY }) {
    const [shown, { width, height }] = [this.#element.getBoundingClientRect(), this.#listener.size()];
    const pixel = (share, side) => Math.min(Math.max(Math.floor(share * side), 0), side - 1);
    return [pixel((clientX - shown.left) / shown.width, width), pixel((clientY - shown.top) / shown.height, height)];
  }
}
