// The settings that belong to no class.

import { Boxes, faultOf } from "./boxes.js";
import { byId, byName, disable, html } from "./dom.js";
import { amount, fieldsFor, menu, toggle } from "./fields.js";
import { Form } from "./form.js";
import { capitalized } from "./schema.js";

const REGION_PARTS = ["x", "y", "width", "height"];

/** Why `region` is not one of a frame of this `size`, if it is not. */
function regionFault(region, size) {
  for (const [axis, side] of size.entries()) {
    const [start, length] = [axis, axis + 2].map((index) => `Region ${REGION_PARTS[index]}`);
    const fault =
      faultOf(region[axis], { label: start, isWhole: true, min: 0, max: side - 1 }) ??
      faultOf(region[axis + 2], { label: length, isWhole: true, min: 1, max: side });
    if (fault) return fault;
    if (region[axis] + region[axis + 2] > side) {
      const frame = `The frame is ${side} ${["wide", "high"][axis]}`;
      return `${frame}, so with ${start} at ${region[axis]}, ${length} can be at most ${side - region[axis]}.`;
    }
  }
  return null;
}

function regionField(key, { width, height }) {
  function make(control) {
    const properties = REGION_PARTS.map((part) => ({ type: "number", step: "any", ariaLabel: `Region ${part}` }));
    const boxes = new Boxes(control, properties, () => {
      const roi = REGION_PARTS.map((_, index) => boxes.numberIn(index) ?? Number.NaN);
      const fault = regionFault(roi, [width, height]);
      return fault ? control.refuse(fault) : control.change({ roi });
    });
    const onclick = () => {
      control.discard();
      control.change({ roi: null });
    };
    const whole = html("button", { type: "button", onclick }, "Whole frame");
    const labels = boxes.inputs.map((input, index) => html("label", {}, html("small", {}, REGION_PARTS[index]), input));
    return {
      element: html("div", { className: "row region" }, ...labels, whole),
      show({ roi }) {
        disable(whole, !roi && !control.hasMistake && "The whole frame is searched already.");
        boxes.show(roi ?? [0, 0, width, height]);
      },
      discard: () => boxes.discard(),
    };
  }
  return { labels: { roi: key.label }, help: key.help, id: [width, height], make };
}

function cameraField({ name, kind, min, max, step, default: usual, active, menu: entries }) {
  const key = { name, label: capitalized(name), isWhole: true, min, max, step: step > 1 && step, unset: null };
  const makers = { boolean: toggle, menu: () => menu(key, entries) };
  const field = makers[kind]?.(key) ?? amount(key);
  function make(control) {
    const { element, show, discard } = field.make(control);
    const group = html("fieldset", {}, element);
    disable(group, !active && `${key.label} is ruled by another control, such as an automatic mode.`);
    return { element: group, show, discard };
  }
  const help = kind in makers ? "" : `From ${min} to ${max}. The camera's default is ${usual}.`;
  return { ...field, help: active ? help : "", id: [field.id, active], make };
}

export class Panels {
  #changes;
  #forms;

  constructor(changes) {
    this.#changes = changes;
    this.#forms = Object.fromEntries(["detect", "track", "camera"].map((id) => [id, new Form(byId(id), changes)]));
  }

  /** `format` has the frames' `width` and `height`, and `controls` are the camera's. */
  show(schema, format, controls) {
    const { detect, track, zone, line } = this.#changes.config;
    const [detectKeys, trackKeys] = [schema.keysOf("detect"), schema.keysOf("track")];
    const others = fieldsFor(detectKeys.filter(({ name }) => name !== "roi"));
    this.#forms.detect.show(["detect"], detect, detectKeys, [regionField(byName(detectKeys).roi, format), ...others]);
    const ofTracks = track.enabled ? fieldsFor(trackKeys.filter(({ name }) => name !== "enabled")) : [];
    // Zones and lines keep it on.
    const isOptional = Object.keys({ ...zone, ...line }).length === 0;
    this.#forms.track.show(["track"], track, trackKeys, [isOptional && toggle(byName(trackKeys).enabled), ...ofTracks]);

    // The camera's own values, which need not be the configured ones.
    const values = Object.fromEntries(controls.map(({ name, value }) => [name, value]));
    const { source } = this.#changes.appliedTo({ source: { controls: values } });
    byId("camera-section").hidden = controls.length === 0;
    this.#forms.camera.show(["source", "controls"], { ...values, ...source.controls }, [], controls.map(cameraField));
  }
}
