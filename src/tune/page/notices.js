// Tells the user what has happened, and what is wrong. Good news never takes the place of bad.

import { byId, html, setText } from "./dom.js";

const SOURCE_TROUBLES = {
  waiting: "Waiting for the camera",
  stalled: "The camera has stopped sending frames",
  lost: "The camera is gone",
  ended: "The source has ended",
};

/** The element of each notice, by what it is about. */
const lines = new Map();

function post(subject, className, text) {
  settle(subject);
  const close = html("button", { type: "button", ariaLabel: "Dismiss", onclick: () => settle(subject) }, "×");
  lines.set(subject, html("p", { className }, html("span", {}, text), className === "news" ? "" : close));
  byId("notices").append(lines.get(subject));
}

/** Takes away what was said of `subject`. */
export function settle(subject) {
  lines.get(subject)?.remove();
  lines.delete(subject);
}

export function settleAll() {
  for (const subject of lines.keys()) settle(subject);
}

/** News stays until the user's next move. */
export const tell = (text) => post("news", "news", text);

/** The warnings of one reply stay until the next. */
export function warn(warnings) {
  if (warnings.length > 0) post("warnings", "warning", warnings.join("; "));
  else settle("warnings");
}

/** An error stays until its `subject` is settled. */
export const complain = (subject, text) => post(subject, "error", text);

/** Shows the outcome of a change. The `news` is told only if it went wholly as asked. Returns whether it was made. */
export function report(subject, { error, warnings }, news) {
  if (error) {
    complain(subject, error);
    return false;
  }
  settle(subject);
  warn(warnings);
  if (news && warnings.length === 0) tell(news);
  return true;
}

/** A finger cannot hover, so the line under the picture shows a setting's help, and why a control is disabled. */
export function offerHelp() {
  const usual = byId("hint").textContent;
  const show = ({ target }) => setText(byId("hint"), target.closest(".setting")?.title || usual);
  for (const type of ["pointerover", "focusin"]) document.addEventListener(type, show);
  document.addEventListener("pointerup", ({ target }) => {
    const reason = (target.closest("fieldset:disabled") ?? target.closest("button:disabled"))?.title;
    if (reason) tell(reason);
    else settle("news");
  });
  document.addEventListener("keydown", () => settle("news"));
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
