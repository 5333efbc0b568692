// Tells the user what has happened, and what is wrong.

import { byId, html, setText } from "./dom.js";

const TOAST_MS = 8000;

const SOURCE_TROUBLES = {
  waiting: "Waiting for the camera",
  stalled: "The camera has stopped sending frames",
  lost: "The camera is gone",
  ended: "The source has ended",
};

let toastTimer;

/** `undo`, if given, is offered as a button. */
export function toast(text, { isError = false, undo } = {}) {
  const element = byId("toast");
  const hide = () => {
    element.hidden = true;
  };
  const onclick = () => {
    hide();
    undo();
  };
  element.replaceChildren(html("span", {}, text), undo ? html("button", { type: "button", onclick }, "Undo") : "");
  element.classList.toggle("error", isError);
  element.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hide, TOAST_MS);
}

/** What keeps the picture from being live, as a state, a title and a detail. */
export function troubleOf({ status, failure, previewFailure }) {
  if (failure?.status === 0) {
    return ["offline", "centroidd tune cannot be reached", "It has stopped, or the SSH tunnel has closed."];
  }
  if (failure?.status === 401) return ["offline", "This address has expired", failure.message];
  if (failure) return ["offline", "The daemon is gone", `${failure.message}. This page resumes when it is back.`];
  if (!status) return ["connecting"];
  const { state, reason } = status.source;
  if (state !== "streaming") return [state, SOURCE_TROUBLES[state] ?? `The source is ${state}`, reason ?? ""];
  if (previewFailure?.status === 403) return [state, "This user may not tune", previewFailure.message];
  if (previewFailure) return [state, "There is no picture", previewFailure.message];
  return [state];
}

export function showTrouble([state, title, detail]) {
  const [pill, banner] = [byId("state"), byId("trouble")];
  setText(pill, state);
  pill.dataset.state = state;
  banner.hidden = !title;
  setText(banner.firstElementChild, title ?? "");
  setText(banner.lastElementChild, detail ?? "");
  document.body.classList.toggle("stale", Boolean(title));
}
