// The figures around the picture.

import { byId, count, disable, setText } from "./dom.js";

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
  const { source, fps, dropped, captured, backend } = status;
  const about = [status.camera, source.name, source.mode, backend.toUpperCase()].filter(Boolean).join("  ·  ");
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
}

export function showFound({ found }, isPaused) {
  showTile("found", count(found), isPaused ? "in the paused frame" : "in the frame");
}

/** `settings` is null while the daemon is gone. */
export function showUnsaved(settings, canUndo) {
  const { unsaved = [], file = null } = settings ?? {};
  const label = byId("unsaved");
  setText(label, unsaved.length === 0 ? "" : file ? "Unsaved changes" : "No file to save to");
  label.title = unsaved.join("\n");
  const isGone = !settings && "The daemon cannot be reached.";
  const hasNoFile = !file && "The daemon was started without --config, so it has no file.";
  const isUnchanged = unsaved.length === 0 && "There are no unsaved changes.";
  disable(byId("settings"), isGone);
  disable(byId("undo"), isGone || (!canUndo && "There is no change to undo."), "Take back the last change");
  disable(byId("save"), isGone || hasNoFile || isUnchanged, `Save to ${file}`);
  // The file may have been edited by hand.
  const reverts = file ? `Drop unsaved changes, and read ${file} again` : "Drop unsaved changes";
  disable(byId("revert"), isGone || (hasNoFile && isUnchanged && `${isUnchanged} ${hasNoFile}`), reverts);
}
