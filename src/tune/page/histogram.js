// The region's hues for a colour class, else its values, with the part that the class matches.

import { box, byId, html, setText } from "./dom.js";
import { levels } from "./kinds.js";

/** `table` is the settings of the class `name`, and `keys` are its kind's. */
export function drawHistogram({ histograms, classes, sight, white, fullScale }, name, table, keys) {
  const { values, hues, leastMatched } = histograms;
  const isHue = table.kind === "color";
  const [counts, top] = isHue ? [hues, 360] : [values, white];
  // On a linear scale the background would dwarf the objects.
  const tallest = Math.log1p(Math.max(...counts, 1));
  const bar = (count, bin) => `V${1 - Math.log1p(count) / tallest}H${(bin + 1) / counts.length}`;
  byId("histogram-bars").setAttribute("d", `M0 1${counts.map(bar).join("")}V1z`);

  const band = ([from, to]) => box(from / top, 0, (to - from) / top, 1);
  const bands = matched(table, keys, fullScale, leastMatched[classes.indexOf(name)]);
  byId("histogram-band").setAttribute("d", bands.map(band).join(""));

  const subject = isHue ? "Hue" : sight.smooth ? "Smoothed brightness" : "Brightness";
  setText(byId("histogram-title"), `${subject} histogram, log scale`);
  byId("histogram-scale").className = isHue ? "of-hue" : "of-value";
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => `${Math.round(share * top)}${isHue ? "°" : ""}`);
  byId("histogram-ticks").replaceChildren(...ticks.map((tick) => html("span", {}, tick)));
}

/** A threshold that is found in each frame shows as the `least` value that matched. */
function matched(table, keys, fullScale, least) {
  if (table.kind === "brightness") {
    const [min, max] = levels(table, keys, fullScale);
    return [[Number.isFinite(min) ? min : least, max]].filter((band) => band.every(Number.isFinite));
  }
  if (table.kind !== "color") return [];
  const [from, to] = table.hue ?? [0, 360];
  const wrapped = [
    [from, 360],
    [0, to],
  ];
  return from <= to ? [[from, to]] : wrapped;
}
