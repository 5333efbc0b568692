// The region's hues for a colour class, else its values, with the part that the class matches.

import { box, byId, html, setText } from "./dom.js";
import { levels } from "./kinds.js";

export function drawHistogram({ values, hues, white, fullScale }, table) {
  const isHue = table.kind === "color";
  const [counts, top] = isHue ? [hues, 360] : [values, white];
  // On a linear scale the background would dwarf the objects.
  const tallest = Math.log1p(Math.max(...counts, 1));
  const bar = (count, bin) => `V${1 - Math.log1p(count) / tallest}H${(bin + 1) / counts.length}`;
  byId("histogram-bars").setAttribute("d", `M0 1${counts.map(bar).join("")}V1z`);

  const band = ([from, to]) => box(from / top, 0, (to - from) / top, 1);
  byId("histogram-band").setAttribute("d", matched(table, fullScale).map(band).join(""));

  setText(byId("histogram-title"), `${isHue ? "Hue" : "Brightness"} histogram, log scale`);
  byId("histogram-scale").className = isHue ? "hue" : "value";
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => `${Math.round(share * top)}${isHue ? "°" : ""}`);
  byId("histogram-ticks").replaceChildren(...ticks.map((tick) => html("span", {}, tick)));
}

function matched(table, fullScale) {
  if (table.kind === "brightness" && table.min !== "otsu") return [levels(table, fullScale)];
  if (table.kind !== "color") return [];
  const [from, to] = table.hue ?? [0, 360];
  const wrapped = [
    [from, 360],
    [0, to],
  ];
  return from <= to ? [[from, to]] : wrapped;
}
