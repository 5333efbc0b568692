// The fields of a class that the schema alone cannot make, and the section that each key goes in.

import { byName, disable, html, setText } from "./dom.js";
import { about, amount, fieldsFor, segments, toggle } from "./fields.js";
import { TARGET_KEYS } from "./geometry.js";
import { capitalized } from "./schema.js";
import { linear, slider } from "./slider.js";

const CAPTIONS = { color: "Colour" };
const CLEANUP_KEYS = ["min_area", "max_area", "open", "close", "fill_holes", "separate", "prominence", "group"];
const LEARNING_KEYS = ["median_frames", "median_step"];
const FIRST_SIGMAS = "4 sigma";

/** Whether a `min` is a multiple of the noise. */
const isInSigmas = (min) => `${min}`.endsWith("sigma");

/** Whether it is found anew in each frame. */
export const isAutomatic = (min) => min === "otsu" || isInSigmas(min);

/** A level in sample units. It may be given as a share, such as "80%". Any other word stays as it is. */
const samples = (level, fullScale) =>
  `${level}`.endsWith("%") ? Math.ceil((Number.parseFloat(level) * fullScale) / 100) : level;

/** The lowest and highest values, or differences, that a class matches. `keys` are its kind's. */
export function levels({ kind, min, max }, keys, fullScale) {
  const isOpenBelow = kind === "brightness" && (max ?? null) !== null;
  return [min ?? (isOpenBelow ? 0 : byName(keys).min.unset), max ?? fullScale].map((level) =>
    samples(level, fullScale),
  );
}

/** A dim frame's values would all lie under the thumb, so the slider leaps from `white` to full scale. */
const levelScale = ({ white, fullScale }) => ({
  ...linear(0, white),
  valueAt: (position) => (position < white ? position : fullScale),
});

function levelSlider(kind, keys, format) {
  const { fullScale } = format;
  const [label, { min, max }] = [kind === "brightness" ? "Brightness" : "Difference", byName(keys)];
  const ends = ["from", "to"].map((end) => ({ label: `${label} ${end}`, isWhole: true, min: 0, max: fullScale, kind }));
  return slider({
    labels: { min: ends[0].label, max: ends[1].label },
    label,
    help: `${min.help} ${max.help}`,
    track: kind === "brightness" ? "of-value" : "",
    scale: levelScale(format),
    ends,
    read: (table) => levels(table, keys, fullScale),
    // Setting max would otherwise drop the default min.
    write: ([low, high], index, table) =>
      index === 0 ? { min: low } : { min: table.min ?? low, max: high === fullScale ? null : high },
  });
}

function otsuToggle(lastThreshold) {
  const help = "Splits each frame's values in two. In an empty scene it finds noise.";
  return toggle(
    { name: "min", label: "Find the threshold in each frame (Otsu)", help },
    { read: (table) => table.min === "otsu", write: (isOn) => ({ min: isOn ? "otsu" : lastThreshold() }) },
  );
}

/** A prominence has other units for each way to separate, and the daemon refuses one where it has no use. */
function cleanupFields({ separate }, keys) {
  const ways = keys.separate.choices.map((value) => ({ value, name: capitalized(value) }));
  const choose = (way, control) => control.change({ separate: way, prominence: null });
  const byWay = {
    shape: [{ ...keys.prominence, unit: "px", placeholder: "1" }],
    peaks: [{ ...keys.prominence, placeholder: "1 sigma" }],
  };
  return [
    ...fieldsFor(CLEANUP_KEYS.slice(0, CLEANUP_KEYS.indexOf("separate")).map((name) => keys[name])),
    segments(keys.separate, ways, { choose }),
    ...fieldsFor([...(byWay[separate] ?? []), keys.group]),
  ];
}

function noiseToggle(lastThreshold) {
  const help = "Matches what stands out from each frame's own noise, however bright or grainy the frame is.";
  return toggle(
    { name: "min", label: "Set the threshold by the noise", help },
    { read: (table) => isInSigmas(table.min), write: (isOn) => ({ min: isOn ? FIRST_SIGMAS : lastThreshold() }) },
  );
}

function sigmaSlider() {
  const label = "Times the noise";
  return slider({
    labels: { min: label },
    label,
    unit: "σ",
    help: "How far past the frame's median a pixel must lie. Raise it until the specks are gone.",
    scale: linear(1, 10, 0.1),
    ends: [{ label, min: 0, max: 1000 }],
    read: (table) => [Number.parseFloat(table.min)],
    write: ([sigmas]) => ({ min: sigmas === null ? FIRST_SIGMAS : `${sigmas} sigma` }),
  });
}

function spreadToggle() {
  const help = "Only centroidd analyze can look ahead. Here the background still comes from the first frames.";
  return toggle(
    { name: "median_step", label: "Learn from the whole file, in analyze", help },
    { read: (table) => table.median_step === "spread", write: (isOn) => ({ median_step: isOn ? "spread" : null }) },
  );
}

function backgroundButtons(key, { capture, learn }) {
  function make(control) {
    const button = (name, act) => html("button", { type: "button", onclick: () => act(control) }, name);
    const [captures, learns] = [button("Capture background", capture), button("Learn background", learn)];
    disable(captures, null, "Takes the next frame as the empty scene");
    disable(learns, null, "Takes the median of the next frames, which leaves out whatever moves");
    const source = html("p", { className: "hint" });
    return {
      element: html("div", {}, html("div", { className: "row" }, captures, learns), source),
      show: ({ reference }) =>
        setText(source, reference ? `From ${reference.split("/").at(-1)}` : "Learned from frames"),
    };
  }
  return { ...about(key), make };
}

/**
 * The fields of a class's three sections. `keys` are its kind's, and `format` has the frames' `width`, `height`,
 * `white` and `fullScale`.
 * `actions` has `switchKind(kind, control)`, `lastThreshold()`, `capture(control)` and `learn(control)`.
 */
export function classFields(table, keys, format, actions) {
  const { width, height, fullScale } = format;
  const { kind, min, reference, baseline } = byName(keys);
  const kinds = kind.choices.map((value) => ({ value, name: CAPTIONS[value] ?? capitalized(value) }));
  const handMade = ["kind", "min", "max", "reference", "baseline", ...(table.reference ? LEARNING_KEYS : [])];
  const tweaks = { max_area: { slider: [1, Math.max(width * height, 2)] }, median_step: { type: "number" } };
  const elsewhere = [...handMade, ...TARGET_KEYS];
  const rest = keys.filter(({ name }) => !elsewhere.includes(name)).map((key) => ({ ...key, ...tweaks[key.name] }));
  const isCleanup = ({ name }) => CLEANUP_KEYS.includes(name);
  const baselineOf = (table) => [samples(table.baseline ?? baseline.unset, fullScale)];
  return [
    [
      segments(kind, kinds, { choose: actions.switchKind, isCaptioned: false }),
      reference && backgroundButtons(reference, actions),
      min && levelSlider(table.kind, keys, format),
      table.kind === "brightness" && otsuToggle(actions.lastThreshold),
      min && noiseToggle(actions.lastThreshold),
      isInSigmas(table.min) && sigmaSlider(),
      ...fieldsFor(rest.filter((key) => key.kinds)),
      reference && !table.reference && spreadToggle(),
    ],
    cleanupFields(table, byName(rest)),
    [
      ...fieldsFor(rest.filter((key) => !key.kinds && !isCleanup(key))),
      baseline &&
        table.weighting === "intensity" &&
        amount({ ...baseline, max: fullScale, slider: [0, format.white] }, { read: baselineOf }),
    ],
  ];
}
