// The figures around the picture.

import { byId, html, setText, swatch } from "./dom.js";

const LISTED_OBJECTS = 5;

const count = (number) => number.toLocaleString("en");

const milliseconds = (us) => `${Number((us / 1000).toPrecision(2))} ms`;

function showTile(id, figure, detail = "") {
  setText(byId(id), figure ?? "–");
  setText(byId(`${id}-detail`), detail);
}

/** `status` is null while the daemon is gone. */
export function showStatus(status) {
  if (!status) {
    for (const id of ["fps", "latency", "dropped", "found"]) showTile(id);
    return;
  }
  const { source, fps, dropped, found, captured, backend } = status;
  const about = [source.name, source.mode, backend.toUpperCase()].filter(Boolean).join("  ·  ");
  setText(byId("source"), about);
  byId("source").title = about;

  showTile("fps", `${fps.toFixed(1)} fps`, source.fps ? `of ${Number(source.fps.toFixed(2))}` : "");
  const latency = source.state === "streaming" ? status.latency_us?.total : null;
  showTile("latency", latency && milliseconds(latency.p50), latency ? `p99 ${milliseconds(latency.p99)}` : "");
  const causes = Object.entries(dropped).filter(([, frames]) => frames > 0);
  const total = causes.reduce((sum, [, frames]) => sum + frames, 0);
  const byCause = causes.map(([cause, frames]) => `${count(frames)} ${cause}`).join(", ");
  showTile("dropped", count(total), byCause || `of ${count(captured)}`);
  byId("dropped").classList.toggle("warning", total > 0);
  showTile("found", count(found), "in the frame");
}

export function showLargest(objects, colorOf) {
  const row = (object) => {
    const cells = [`${object.id ?? "–"}`, object.x.toFixed(2), object.y.toFixed(2), count(object.area)];
    const name = html("td", {}, swatch(colorOf(object.class)), object.class);
    return html("tr", {}, name, ...cells.map((cell) => html("td", {}, cell)));
  };
  byId("largest").replaceChildren(...objects.slice(0, LISTED_OBJECTS).map(row));
}

/** `settings` is null while the daemon is gone. */
export function showUnsaved(settings) {
  const { unsaved = [], file = null } = settings ?? {};
  const label = byId("unsaved");
  const cannotSave = "The daemon was started without --config, so there is no file to save to.";
  setText(label, unsaved.length === 0 ? "" : file ? "Unsaved changes" : "No file to save to");
  label.title = unsaved.join("\n");
  byId("revert").disabled = unsaved.length === 0;
  Object.assign(byId("save"), {
    disabled: unsaved.length === 0 || !file,
    title: file ? `Save to ${file}` : cannotSave,
  });
}
