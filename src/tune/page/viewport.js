// Which part of the frame is on the screen. In its coordinates, pixel (0, 0) reaches from 0 to 1.

/** In screen pixels for each of the frame's. */
const [MAGNIFIED, NUMBERED, LARGEST] = [2, 40, 64];
/** An object that is gone to takes up this share of the stage. */
const OBJECT_SHARE = 0.25;

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

export class Viewport {
  #stage;
  #moved;
  #room = [1, 1];
  #zoom = 1;
  /** The frame's width and height. */
  size = [1, 1];
  /** The view is centred here, as far as the frame's edges allow. */
  aim = [0.5, 0.5];

  constructor(stage, moved) {
    [this.#stage, this.#moved] = [stage, moved];
    new ResizeObserver(([{ contentRect }]) => {
      this.#room = [contentRect.width || 1, contentRect.height || 1];
      moved();
    }).observe(stage);
  }

  get #fit() {
    return Math.min(...this.#room.map((room, axis) => room / this.size[axis]));
  }

  /** Screen pixels for each of the frame's. */
  get scale() {
    return Math.max(this.#fit, Math.min(this.#fit * this.#zoom, LARGEST));
  }

  get isZoomed() {
    return this.scale > this.#fit;
  }

  get canZoomIn() {
    return this.scale < LARGEST;
  }

  get isMagnified() {
    return this.scale >= MAGNIFIED;
  }

  /** The x, y, width and height of what can be seen. */
  get view() {
    const extent = this.size.map((side, axis) => Math.min(side, this.#room[axis] / this.scale));
    const start = extent.map((length, axis) => clamp(this.aim[axis] - length / 2, 0, this.size[axis] - length));
    return [...start, ...extent];
  }

  /** The same in whole pixels, for the server. */
  get sight() {
    const { view, size, scale } = this;
    const start = size.map((_, axis) => Math.floor(view[axis]));
    const extent = size.map((side, axis) => Math.min(Math.ceil(view[axis] + view[axis + 2]), side) - start[axis]);
    return { view: [...start, ...extent], magnified: this.isMagnified, numbered: scale >= NUMBERED };
  }

  get #centre() {
    const [x, y, width, height] = this.view;
    return [x + width / 2, y + height / 2];
  }

  /** Frames of another size are shown whole. */
  follow({ width, height }) {
    if (`${this.size}` === `${[width, height]}`) return;
    [this.size, this.aim, this.#zoom] = [[width, height], [width / 2, height / 2], 1];
    this.#stage.style.setProperty("--aspect", width / height);
  }

  /** The point under a pointer's event. */
  pointAt({ clientX, clientY }) {
    const { left, top, width, height } = this.#stage.getBoundingClientRect();
    const offset = [clientX - left - width / 2, clientY - top - height / 2];
    return this.#centre.map((centre, axis) => centre + offset[axis] / this.scale);
  }

  pixelAt(point) {
    return point.map((along, axis) => clamp(Math.floor(along), 0, this.size[axis] - 1));
  }

  /** `point` stays where it is on the screen. Without one, the view closes in on its aim. */
  zoomBy(factor, point) {
    const [before, centre] = [this.scale, this.#centre];
    this.#zoom = clamp((before / this.#fit) * factor, 1, Math.max(1, LARGEST / this.#fit) * 1.001);
    this.#aimAt(point?.map((along, axis) => along + ((centre[axis] - along) * before) / this.scale) ?? this.aim);
  }

  /** By screen pixels. */
  pan(offset) {
    this.#aimAt(this.#centre.map((centre, axis) => centre + offset[axis] / this.scale));
  }

  /** Likewise, but at an edge of the frame the aim moves on alone. */
  steer(offset) {
    this.#aimAt(this.aim.map((along, axis) => along + offset[axis] / this.scale));
  }

  goTo([x, y, width, height]) {
    const scale = OBJECT_SHARE * Math.min(this.#room[0] / width, this.#room[1] / height);
    this.#zoom = Math.max(1, scale / this.#fit);
    this.#aimAt([x + width / 2, y + height / 2]);
  }

  showAll() {
    this.#zoom = 1;
    this.#aimAt(this.size.map((side) => side / 2));
  }

  #aimAt(point) {
    this.aim = point.map((along, axis) => clamp(along, 0, this.size[axis]));
    this.#moved();
  }
}
