// Keeps the page in step with the daemon. A page that cannot be seen asks for nothing.

import { Classes } from "./classes.js";
import { Changes, get, getPreview, post } from "./daemon.js";
import { byId, classColor } from "./dom.js";
import { drawHistogram } from "./histogram.js";
import { showTrouble, toast, troubleOf } from "./notices.js";
import { showCamera, showScene } from "./panels.js";
import { drawPreview, drawRegion } from "./picture.js";
import { Pointer } from "./pointer.js";
import { showLargest, showStatus, showUnsaved } from "./readouts.js";

const STATE_PERIOD_MS = 500;
const PREVIEW_PERIOD_MS = 1000 / 15;
const NO_FRAME = 409;

const known = {
  status: null,
  settings: null,
  /** The `epoch` of the changes that `settings` reflects. */
  epoch: 0,
  controls: [],
  /** What `controls` was read under. Reading a camera's controls is slow, so it is done only when this changes. */
  controlsAsOf: null,
  preview: null,
  failure: null,
  previewFailure: null,
};

const complain = (error) => toast(error.message, { isError: true });
const changes = new Changes({ warned: toast, failed: complain, settled: refreshState });
const change = (values) => changes.set(values);
const classes = new Classes(changes, () => {
  showSettings();
  showPreview();
});

/** The server keeps only its last few frames, so previews must not push out the one that was clicked. */
let picksUnderWay = 0;

const pointer = new Pointer(byId("frame"), {
  size: () => known.preview.frame,
  async clicked(x, y) {
    picksUnderWay += 1;
    const picked = post("pick", { seq: known.preview.frame.seq, x, y }).finally(() => {
      picksUnderWay -= 1;
    });
    await picked.then((it) => classes.take(it), complain);
    // A paused picture would not show the outcome.
    setPaused(false);
  },
  dragging: (region) => drawRegion(region, known.preview.frame),
  async dragged(region) {
    const before = known.settings.config.detect.roi;
    const undo = () => change({ "detect.roi": before });
    if (await change({ "detect.roi": region })) toast("Only this region is searched.", { undo });
  },
  cancelled: showPreview,
});

const isPaused = () => byId("pause").ariaPressed === "true";
const setPaused = (isOn) => byId("pause").setAttribute("aria-pressed", isOn);

async function refreshState() {
  const { epoch } = changes;
  try {
    const { status, settings, run } = await get("state");
    const asOf = `${run} ${settings.rev} ${status.source.state}`;
    const isCurrent = () => !changes.isBusy && changes.epoch === epoch;
    const controls = isCurrent() && asOf !== known.controlsAsOf ? await get("controls") : known.controls;
    Object.assign(known, { status, failure: null });
    // Settings from before a change would pull its slider back.
    if (isCurrent()) Object.assign(known, { settings, controls, controlsAsOf: asOf, epoch });
  } catch (failure) {
    Object.assign(known, { status: null, failure });
  }
  showTrouble(troubleOf(known));
  showStatus(known.status);
  showUnsaved(known.status && known.settings);
  byId("settings").disabled = !known.status;
  showSettings();
}

async function refreshPreview() {
  const holdsStill = () => isPaused() || pointer.isDown || picksUnderWay > 0;
  if (known.status?.source.state !== "streaming" || holdsStill()) return;
  try {
    const preview = await getPreview();
    known.previewFailure = null;
    if (holdsStill()) return;
    const isFirst = !known.preview;
    known.preview?.bitmap.close();
    known.preview = preview;
    if (isFirst) showSettings();
    showPreview();
  } catch (failure) {
    // A slow source is no fault, and the state tells of one that has stopped.
    known.previewFailure = failure.status === NO_FRAME ? null : failure;
    await sleep(STATE_PERIOD_MS);
  }
}

function showSettings() {
  if (!known.settings || changes.isBusy || known.epoch !== changes.epoch) return;
  const { frame: { width = 640, height = 480 } = {}, fullScale = 255 } = known.preview ?? {};
  const format = { width, height, fullScale };
  classes.show(known.settings.config.class, format);
  showScene(known.settings.config, format, change);
  showCamera(known.controls, change);
}

function showPreview() {
  const { preview } = known;
  if (!preview) return;
  const { names } = classes;
  const colorOf = (name) => classColor(Math.max(names.indexOf(name), 0));
  drawPreview(preview, byId("views").querySelector(":checked").value, colorOf);
  drawHistogram(preview, classes.chosen);
  showLargest(preview.frame.objects, colorOf);
  classes.showCounts(preview);
}

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function repeat(task, periodMs) {
  for (;;) await Promise.all([document.hidden || task(), sleep(periodMs)]);
}

byId("views").onchange = showPreview;
byId("pause").onclick = () => setPaused(!isPaused());
byId("save").onclick = async () => (await changes.make("save")) && toast(`Saved to ${known.settings.file}.`);
byId("revert").onclick = async () => (await changes.make("revert")) && toast("The unsaved changes are gone.");
addEventListener("resize", showPreview);

repeat(refreshState, STATE_PERIOD_MS);
repeat(refreshPreview, PREVIEW_PERIOD_MS);
