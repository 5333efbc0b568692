// Sliders, and the scales that they run along.

import { Boxes, faultOf } from "./boxes.js";
import { caption, html } from "./dom.js";

const LOG_POSITIONS = 500;
/** Over a wider range the small values matter most, as with areas and exposure times. */
const WIDEST_LINEAR_RATIO = 300;

/** A scale maps a slider's positions, from `first` to `last` by `step`, to values and back. */
export const linear = (first, last, step = 1) => ({ first, last, step, valueAt: Number, positionOf: Number });

export function logarithmic(min, max, decimals = 0) {
  const growth = Math.log(max / min) / LOG_POSITIONS;
  const rounded = (value) => Math.max(min, Number(Number(value.toPrecision(3)).toFixed(decimals)));
  return {
    ...linear(0, LOG_POSITIONS),
    range: [min, max],
    valueAt: (position) => (position >= LOG_POSITIONS ? max : rounded(min * Math.exp(growth * position))),
    positionOf: (value) => Math.log(Math.max(value, min) / min) / growth,
  };
}

/** A scale that suits one of the schema's keys, or null if it has no bounds. */
export function scaleFor({ slider, min, max, step, isWhole }) {
  const [low, high] = slider ?? [min, max];
  if (low === undefined || high === undefined) return null;
  if (step) return linear(low, high, step);
  const decimalsBelow = (size) => (isWhole ? 0 : Math.max(0, -Math.floor(Math.log10(size))));
  if (low > 0 && high / low > WIDEST_LINEAR_RATIO) return logarithmic(low, high, decimalsBelow(low));
  return linear(low, high, Number(`1e-${decimalsBelow((high - low) / 100)}`));
}

/**
 * A number box for each of one or two `ends`, and with a `scale` a thumb too. Each end has a `label` and the rules
 * of `faultOf`. `read(table)` gives their values, and `write(values, index, table)` the keys that one of them sets.
 * An empty box is null, and so is a thumb at its own end of a scale that `isOpen`. A word, such as "otsu", is shown.
 */
export function slider({ labels, label, unit, help, scale, ends, read, write, wraps, isOpen, track = "" }) {
  function make(control) {
    let [table, values, gesture] = [{}, [], {}];
    const extremes = [scale?.first, scale?.last];
    const boxes = new Boxes(
      control,
      ends.map((end) => ({ type: "number", step: "any", ariaLabel: end.label })),
      submit,
    );
    const thumbs = (scale ? ends : []).map(({ label: ariaLabel }, index) => {
      const thumb = html("input", { type: "range", min: scale.first, max: scale.last, step: scale.step, ariaLabel });
      thumb.oninput = () => slide(index, thumb.valueAsNumber);
      thumb.onchange = () => {
        gesture = {};
      };
      return thumb;
    });
    const rail = html("div", { className: `rail ${track}`, hidden: !scale }, ...thumbs);

    function submit(indices) {
      const typed = values.map((value, index) => (indices.includes(index) ? boxes.numberIn(index) : value));
      const fault = indices.map((index) => typed[index] !== null && faultOf(typed[index], ends[index])).find(Boolean);
      if (fault) return control.refuse(fault);
      // The first end has the last word on its own key.
      const written = indices.toSorted().map((index) => write(typed, index, table));
      return control.change(Object.assign({}, ...written.reverse()));
    }

    function slide(index, position) {
      const [value, other] = [scale.valueAt(position), values[1 - index]];
      const stopped = wraps || typeof other !== "number" ? value : [Math.min, Math.max][index](value, other);
      boxes.discard();
      const moved = values.with(index, isOpen && position === extremes[index] ? null : stopped);
      control.change(write(moved, index, table), gesture);
    }

    function show(shown) {
      [table, values] = [shown, read(shown)];
      const numbers = values.map((value) => (typeof value === "number" ? value : null));
      boxes.show(numbers);
      for (const [index, input] of boxes.inputs.entries()) input.placeholder = values[index] ?? (isOpen ? "any" : "");
      if (!scale) return;
      const shares = thumbs.map((thumb, index) => {
        const value = numbers[index];
        if (value === null) thumb.value = extremes[index];
        else if (scale.valueAt(thumb.valueAsNumber) !== value) thumb.value = scale.positionOf(value);
        thumb.ariaValueText = `${values[index] ?? "any"} ${unit ?? ""}`;
        return (thumb.valueAsNumber - scale.first) / (scale.last - scale.first || 1);
      });
      const [from, to] = shares.length === 2 ? shares : [-1, shares[0]];
      rail.style.setProperty("--from", Math.min(from, to));
      rail.style.setProperty("--to", Math.max(from, to));
      rail.classList.toggle("wrapped", from > to);
      // Of two thumbs in one place, the one on top must be the one with room to move.
      thumbs[0].classList.toggle("on-top", from > 0.5);
    }

    const element = html("div", { className: "field" }, caption(label, unit), ...boxes.inputs, rail);
    return { element, show, discard: () => boxes.discard() };
  }
  return { labels, help, id: [scale, ends], make };
}
