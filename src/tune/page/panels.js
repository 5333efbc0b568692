// The settings that belong to no class.

import { byId, html } from "./dom.js";
import { amount, Form, linear, logarithmic, menu, toggle } from "./fields.js";

/** Exposure times span orders of magnitude, and the short ones matter most. */
const WIDEST_LINEAR_RATIO = 1000;

const [sceneForm, cameraForm] = [new Form(byId("scene")), new Form(byId("camera"))];

function regionField({ width, height }) {
  return (change) => {
    const onchange = () => {
      const [x, y, columns, rows] = inputs.map((input) => input.valueAsNumber || 0);
      // The corner is typed first, while the size is still the whole frame's.
      const fitted = (size, room) => (room > 0 ? Math.min(size, room) : size);
      change({ "detect.roi": [x, y, fitted(columns, width - x), fitted(rows, height - y)] });
    };
    const names = ["x", "y", "width", "height"];
    const inputs = names.map((name) =>
      html("input", { type: "number", min: 0, ariaLabel: `Region ${name}`, onchange }),
    );
    const whole = html("button", { type: "button", onclick: () => change({ "detect.roi": null }) }, "Whole frame");
    const boxes = inputs.map((input, index) => html("label", {}, html("small", {}, names[index]), input));
    return {
      element: html("div", { className: "row region" }, ...boxes, whole),
      show({ "detect.roi": roi }) {
        whole.disabled = !roi;
        for (const [index, value] of (roi ?? [0, 0, width, height]).entries()) {
          if (inputs[index] !== document.activeElement) inputs[index].value = value;
        }
      },
    };
  };
}

export function showScene({ detect, track }, format, change) {
  const table = { "detect.roi": detect.roi };
  for (const [key, value] of Object.entries(track)) table[`track.${key}`] = value;
  const fields = [
    regionField(format),
    toggle({ label: "Track objects, and give them ids", key: "track.enabled" }),
    track.enabled && amount({ label: "Reach", unit: "px", key: "track.max_distance", scale: logarithmic(1, 1000) }),
    track.enabled && amount({ label: "Longest gap", unit: "frames", key: "track.max_gap", scale: linear(0, 60) }),
  ];
  sceneForm.show(table, [format, track.enabled], fields, change);
}

function cameraField({ name, kind, min, max, step, active, menu: entries }) {
  const [key, label] = [`source.controls.${name}`, name[0].toUpperCase() + name.slice(1).replaceAll("_", " ")];
  const isWide = min > 0 && step === 1 && max / min > WIDEST_LINEAR_RATIO;
  const makers = {
    boolean: toggle({ key, label }),
    menu: menu({ key, label, entries }),
    integer: amount({ key, label, unset: min, scale: isWide ? logarithmic(min, max) : linear(min, max, step) }),
  };
  return (change) => {
    const { element, show } = (makers[kind] ?? makers.integer)(change);
    const title = active ? "" : "Another control, such as an automatic mode, has taken this one over.";
    return { element: html("fieldset", { disabled: !active, title }, element), show };
  };
}

export function showCamera(controls, change) {
  byId("camera-section").hidden = controls.length === 0;
  const table = Object.fromEntries(controls.map(({ name, value }) => [`source.controls.${name}`, value]));
  const signature = controls.map((control) => ({ ...control, value: null }));
  cameraForm.show(table, signature, controls.map(cameraField), change);
}
