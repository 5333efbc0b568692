// What each kind of class has to set.

import { html, setText } from "./dom.js";
import { amount, limits, linear, logarithmic, segments, slider, toggle } from "./fields.js";

const CAPTIONS = { brightness: "Brightness", color: "Colour", background: "Background", local: "Local" };

/** The daemon refuses these under a kind that has no use for them. */
const KIND_KEYS = [
  ...["min", "max", "baseline", "hue", "saturation", "value"],
  ...["polarity", "window", "reference", "learn_rate", "median_frames", "median_step"],
];

/** Unbounded, a colour class would match every pixel. */
const ANY_COLOR = { saturation: [40, 100], value: [20, 100] };

/** The keys that turn a class into one of `kind`, with `values`. */
export function asKind(kind, values = kind === "color" ? ANY_COLOR : {}) {
  return { ...Object.fromEntries(KIND_KEYS.map((key) => [key, null])), kind, ...values };
}

/** The keys that give `table`'s class back the way that it matches now. */
export const asItIs = (table) =>
  asKind(table.kind, Object.fromEntries(KIND_KEYS.map((key) => [key, table[key] ?? null])));

/** A level in sample units. It may be given as a share, such as "80%". */
const samples = (level, fullScale) =>
  typeof level === "string" ? Math.ceil((Number.parseFloat(level) * fullScale) / 100) : level;

/** The lowest and highest values, or differences, that a class matches. */
export function levels({ kind, min, max }, fullScale) {
  const unset = kind !== "brightness" ? "10%" : (max ?? null) === null ? "50%" : 0;
  return [min === "otsu" ? 0 : (min ?? unset), max ?? fullScale].map((level) => samples(level, fullScale));
}

function levelSlider(label, fullScale, track) {
  return slider({
    label,
    track,
    scale: linear(0, fullScale),
    ends: ["from", "to"],
    read: (table) => levels(table, fullScale),
    // Setting max would otherwise drop the default min.
    write: ([min, max], moved, table) =>
      moved === 0 ? { min } : { min: table.min ?? min, max: max === fullScale ? null : max },
  });
}

function colorSlider(key, label, unit, top) {
  const [read, write] = [(table) => table[key] ?? [0, top], (bounds) => ({ [key]: [...bounds] })];
  return slider({
    label,
    unit,
    read,
    write,
    scale: linear(0, top),
    ends: ["from", "to"],
    wraps: key === "hue",
    track: key,
  });
}

function captureButton(capture) {
  return (change) => {
    const name = html("span", { className: "hint" });
    const onclick = () => capture((reference) => change({ reference }));
    return {
      element: html(
        "div",
        { className: "row" },
        html("button", { type: "button", onclick }, "Capture background"),
        name,
      ),
      show: (table) => setText(name, table.reference?.split("/").at(-1) ?? "Learned from the first frames"),
    };
  };
}

export function matchFields({ kind }, { fullScale }, captureBackground) {
  const polarities = { lighter: "Lighter", darker: "Darker", both: "Both" };
  const difference = [
    segments({ label: "Polarity", key: "polarity", options: polarities, unset: kind === "local" ? "lighter" : "both" }),
    levelSlider("Difference", fullScale),
  ];
  const ofKind = {
    brightness: [
      levelSlider("Brightness", fullScale, "value"),
      toggle({
        label: "Find the threshold in each frame (Otsu)",
        read: (table) => table.min === "otsu",
        write: (isOn) => ({ min: isOn ? "otsu" : null }),
      }),
    ],
    color: [
      colorSlider("hue", "Hue", "°", 360),
      colorSlider("saturation", "Saturation", "%", 100),
      colorSlider("value", "Value", "%", 100),
    ],
    background: [
      captureButton(captureBackground),
      ...difference,
      amount({ label: "Learning rate", key: "learn_rate", scale: linear(0, 0.2, 0.001) }),
    ],
    local: [...difference, amount({ label: "Window", unit: "px", key: "window", unset: 51, scale: linear(3, 255, 2) })],
  };
  return [segments({ label: "Kind", key: "kind", options: CAPTIONS, write: asKind }), ...(ofKind[kind] ?? [])];
}

export const cleanupFields = ({ width, height }) => [
  limits({ label: "Area", unit: "px", name: "area", scale: logarithmic(1, Math.max(width * height, 2)) }),
  amount({ label: "Remove specks", unit: "px", key: "open", scale: linear(0, 15) }),
  amount({ label: "Fill gaps", unit: "px", key: "close", scale: linear(0, 15) }),
];

export const hasBaseline = ({ kind, weighting }) => weighting === "intensity" && ["brightness", "color"].includes(kind);

export const shapeFields = (table, { fullScale }) => [
  limits({ label: "Aspect", unit: "width / height", name: "aspect", scale: logarithmic(0.05, 20, 2) }),
  limits({ label: "Fill", unit: "of its box", name: "fill", scale: linear(0, 1, 0.01) }),
  toggle({ label: "Keep objects at the edge", key: "allow_edge", read: (table) => table.allow_edge ?? true }),
  toggle({ label: "Split into objects", key: "split", read: (table) => table.split ?? true }),
  toggle({
    label: "Weigh by intensity",
    read: (table) => table.weighting === "intensity",
    write: (isOn) => (isOn ? { weighting: "intensity" } : { weighting: null, baseline: null }),
  }),
  hasBaseline(table) &&
    amount({
      label: "Baseline",
      key: "baseline",
      scale: linear(0, fullScale),
      read: (table) => [samples(table.baseline ?? 0, fullScale)],
    }),
];
