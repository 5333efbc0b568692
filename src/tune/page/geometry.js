// The panels that go from pixels to the world: the target, the camera's place, the floor and the bodies.

import { BodyPanel } from "./bodies.js";
import { byId, byName, html, isPressed, onKey, setText, svg } from "./dom.js";
import { about, fieldsFor } from "./fields.js";
import { floorField } from "./floor.js";
import { Form } from "./form.js";
import { LensGuide } from "./lens.js";
import { tell } from "./notices.js";

export const TARGET_KEYS = ["order", "crosshair", "target_height"];
const CAMERA_KEYS = ["file", "fov", "height", "pitch"];
/** In screen pixels. */
const [CROSSHAIR, PIN, FONT] = [14, 4, 12];

const degrees = (radians) => `${((radians * 180) / Math.PI).toFixed(1)}°`;

/** What a program that aims at `object` is told. */
function describe({ x, y, bearing, range, world }) {
  const parts = [
    `x ${x.toFixed(1)}, y ${y.toFixed(1)}`,
    bearing && `${degrees(bearing[0])} right, ${degrees(bearing[1])} down`,
    range !== null && `range ${range.toPrecision(4)}`,
    world && `X ${world[0].toFixed(3)}, Y ${world[1].toFixed(3)}`,
  ];
  return `First: ${parts.filter(Boolean).join(" · ")}`;
}

export class Geometry {
  #changes;
  #forms;
  #bodies;
  #lens;
  #redraw;
  #className;
  /** The `button` that waits for a click on the picture, and what it will `take` from that. */
  #waiting = null;
  /** The floor's points as they are being edited. */
  #pins = [];

  /** `redraw()` has the picture's marks drawn again. */
  constructor(changes, redraw) {
    [this.#changes, this.#redraw] = [changes, redraw];
    this.#forms = { target: new Form(byId("target"), changes), camera: new Form(byId("calibration"), changes) };
    this.#bodies = new BodyPanel(changes);
    this.#lens = new LensGuide(redraw);
    onKey(window, "Escape", () => this.#waitFor(null));
  }

  show(schema, format, className, chosen) {
    this.#className = className;
    const classKeys = schema.classKeys(chosen.kind);
    const { order, crosshair, target_height: height } = byName(classKeys);
    const { calibration } = this.#changes.config;
    const hasCrosshair = chosen.order === "nearest" || chosen.crosshair;
    const hasHeight = (calibration.height ?? chosen.target_height ?? null) !== null;
    this.#forms.target.show(["class", className], chosen, classKeys, [
      ...fieldsFor([order]),
      hasCrosshair && this.#crosshairField(crosshair),
      ...fieldsFor(hasHeight ? [height] : []),
    ]);

    const keys = schema.keysOf("calibration");
    const floor = floorField(byName(keys).points, format, {
      picker: (label, take) => this.#picker(label, take),
      edited: (pins) => {
        this.#pins = pins;
        this.#redraw();
      },
    });
    const fields = [...fieldsFor(CAMERA_KEYS.map((name) => byName(keys)[name])), floor];
    this.#forms.camera.show(["calibration"], calibration, keys, fields);
    this.#bodies.show(schema, className);
  }

  /** Returns whether a button was waiting for this click. */
  takes({ x, y }) {
    const waiting = this.#waiting;
    this.#waitFor(null);
    if (!waiting?.button.isConnected) return false;
    waiting.take([x, y]);
    return true;
  }

  /** `unit` is a screen pixel, in the frame's pixels. */
  draw(shown, unit, isMarked) {
    const first = shown.firsts[shown.classes.indexOf(this.#className)];
    setText(byId("first"), first ? describe(first) : "");
    const { order, crosshair } = this.#changes.config.class?.[this.#className] ?? {};
    const [x, y] = crosshair ?? [(shown.width - 1) / 2, (shown.height - 1) / 2];
    const arm = CROSSHAIR * unit;
    const pin = ([cx, cy], index) => [
      svg("circle", { class: "pin", cx, cy, r: PIN * unit }),
      svg("text", { x: cx + 2 * PIN * unit, y: cy - PIN * unit, "font-size": FONT * unit }, index + 1),
    ];
    const marks = [
      order === "nearest" &&
        svg("path", { id: "crosshair", d: `M${x - arm} ${y}h${2 * arm}M${x} ${y - arm}v${2 * arm}` }),
      ...this.#pins.flatMap(pin),
      ...this.#bodies.follow(shown, FONT * unit),
    ];
    byId("geometry").replaceChildren(...(isMarked ? marks.filter(Boolean) : []), ...this.#lens.marks(unit));
  }

  #crosshairField(key) {
    const [typed] = fieldsFor([{ ...key, type: "mixed" }]);
    const make = (control) => {
      const parts = typed.make(control);
      const button = this.#picker("Click the crosshair", (crosshair) => control.change({ crosshair }));
      return { ...parts, element: html("div", {}, parts.element, html("div", { className: "row" }, button)) };
    };
    return { ...about(key), make };
  }

  /** A button after which the next click on the picture gives `take` its pixel. */
  #picker(label, take) {
    const button = html("button", { type: "button", ariaPressed: false }, label);
    button.onclick = () => {
      this.#waitFor(isPressed(button) ? null : { button, take });
      if (this.#waiting) tell("Click the place in the picture. Zoom in to be exact.");
    };
    return button;
  }

  #waitFor(waiting) {
    if (this.#waiting) this.#waiting.button.ariaPressed = false;
    if (waiting) waiting.button.ariaPressed = true;
    this.#waiting = waiting;
  }
}
