// The region's hues for a colour class, else its values, with the part that the class matches.

import { box, byId, html, setText } from "./dom.js";
import { levels } from "./kinds.js";

/** `table` is the class's settings, and `keys` are its kind's. */
export function drawHistogram({ values, hues, white, fullScale }, table, keys) {
  const isHue = table.kind === "color";
  const [counts, top] = isHue ? [hues, 360] : [values, white];
  // On a linear scale the background would dwarf the objects.
  const tallest = Math.log1p(Math.max(...counts, 1));
  const bar = (count, bin) => `V${1 - Math.log1p(count) / tallest}H${(bin + 1) / counts.length}`;
  byId("histogram-bars").setAttribute("d", `M0 1${counts.map(bar).join("")}V1z`);

  const band = ([from, to]) => box(from / top, 0, (to - from) / top, 1);
  byId("histogram-band").setAttribute("d", matched(table, keys, fullScale).map(band).join(""));

  setText(byId("histogram-title"), `${isHue ? "Hue" : "Brightness"} histogram, log scale`);
  byId("histogram-scale").className = isHue ? "of-hue" : "of-value";
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => `${Math.round(share * top)}${isHue ? "°" : ""}`);
  byId("histogram-ticks").replaceChildren(...ticks.map((tick) => html("span", {}, tick)));
}

function matched(table, keys, fullScale) {
  if (table.kind === "brightness")
    return [levels(table, keys, fullScale)].filter((band) => band.every(Number.isFinite));
  if (table.kind !== "color") return [];
  const [from, to] = table.hue ?? [0, 360];
  const wrapped = [
    [from, 360],
    [0, to],
  ];
  return from <= to ? [[from, to]] : wrapped;
}
