// Keeps the page in step with the daemon. A page that cannot be seen asks for nothing.

import { Borders } from "./borders.js";
import { refreshCameras, showCamera } from "./cameras.js";
import { Changes } from "./changes.js";
import { Classes } from "./classes.js";
import { get } from "./daemon.js";
import { byId, byName, count, disable, onSinglePress } from "./dom.js";
import { discardMistakes, inWords } from "./form.js";
import { Geometry } from "./geometry.js";
import { drawHistogram } from "./histogram.js";
import { offerHelp, report, settle, settleAll, showTrouble, tell, troubleOf } from "./notices.js";
import { Panels } from "./panels.js";
import { showStatus, showUnsaved } from "./readouts.js";
import { Schema } from "./schema.js";
import { Viewer } from "./viewer.js";

const STATE_PERIOD_MS = 500;
const CAMERAS_PERIOD_MS = 1000;
const PREVIEW_PERIOD_MS = 1000 / 15;

const known = {
  schema: null,
  run: null,
  status: null,
  settings: null,
  controls: [],
  /** What `controls` was read under. Reading a camera's controls is slow, so it is done only when this changes. */
  controlsAsOf: null,
  /** Of the frames. Until one has come, a common one stands in. */
  format: { width: 640, height: 480, white: 255, fullScale: 255 },
  failure: null,
};

const changes = new Changes({
  edited() {
    settle("news");
    showSettings();
  },
  answered(reply, isLast) {
    if (reply?.rev) viewer.previews.follow(reply.rev);
    if (isLast) refreshState();
  },
});

const classes = new Classes(changes, { chose: showSettings, relearned: () => viewer.previews.outdate() });
const panels = new Panels(changes);
const geometry = new Geometry(changes, () => viewer.place());

const viewer = new Viewer({
  isStreaming: () => known.status?.source.state === "streaming",
  colorOf: classes.colorOf,
  smooth: () => classes.chosen?.smooth ?? 0,
  placed(...view) {
    geometry.draw(...view);
    borders.draw();
  },
  takes: (click) => geometry.takes(click),
  arrived() {
    followFormat(viewer.previews.shown);
    viewer.draw();
    showFindings();
  },
  async clicked(pending) {
    // Another class may be chosen before the answer comes.
    const { name } = classes;
    const suggestion = await pending;
    if (suggestion) classes.take(name, suggestion);
  },
  dragged: (roi) => setDetect({ roi }, "Only this region is searched."),
});
const borders = new Borders(changes, viewer);

async function setDetect(values, news) {
  const { error, warnings } = await changes.set(["detect"], values);
  const labelOf = (name) => byName(known.schema.keysOf("detect"))[name]?.label;
  report(`${Object.keys(values)}`, { error: error && inWords(error, ["detect"], labelOf), warnings }, news);
}

/** Readings are taken one at a time, so that an older never follows a newer. */
let reading = Promise.resolve();

function refreshState() {
  reading = reading.then(readState).then(() => {
    showTrouble(troubleOf({ ...known, previewFailure: viewer.previews.failure }));
    showStatus(known.status);
    showCamera(known.status);
    showSettings();
  });
  return reading;
}

async function readState() {
  const read = changes.beforeReading();
  try {
    known.schema ??= new Schema(await get("schema"));
    const { status, settings, run } = await get("state");
    const asOf = `${run} ${settings.rev} ${status.source.state}`;
    const controls = asOf === known.controlsAsOf ? known.controls : await get("controls");
    if (run !== known.run) changes.forgetUndos();
    if (viewer.isPaused && JSON.stringify(settings.config.source) !== JSON.stringify(known.settings?.config.source)) {
      viewer.setPaused(false);
      tell("The picture runs again, as only new frames can show that change.");
    }
    Object.assign(known, { run, status, settings, controls, controlsAsOf: asOf, failure: null });
    read(settings.config);
    viewer.previews.follow(settings.rev, run);
  } catch (failure) {
    Object.assign(known, { status: null, failure });
  }
}

/** Its `white` only rises while the frames stay alike, so that no slider changes its scale back and forth. */
function followFormat({ width, height, white, fullScale }) {
  const { format } = known;
  const isAlike = width === format.width && height === format.height && fullScale === format.fullScale;
  if (isAlike && white <= format.white) return;
  known.format = { width, height, white, fullScale };
  showSettings();
}

let shownColors;

function showSettings() {
  showUnsaved(known.status && known.settings, changes.canUndo);
  if (!known.settings) return;
  classes.show(known.schema, known.format);
  panels.show(known.schema, known.format, known.controls);
  geometry.show(known.schema, known.format, classes.name, classes.chosen);
  borders.show(known.schema);
  const colors = `${viewer.previews.shown?.classes.map(classes.colorOf)}`;
  if (colors !== shownColors) viewer.draw();
  shownColors = colors;
  viewer.previews.refresh();
  showFindings();
}

function showFindings() {
  const { shown } = viewer.previews;
  if (!shown) return;
  drawHistogram(shown, classes.name, classes.chosen, known.schema.classKeys(classes.chosen.kind));
  classes.showCounts(shown);

  const { label, max } = byName(known.schema.keysOf("detect")).max_objects;
  // With room to spare, as counts vary from frame to frame.
  const enough = Math.min(2 ** Math.ceil(Math.log2(1.25 * Math.max(...shown.counts, 1))), max);
  const button = byId("list-all");
  button.hidden = shown.listed === shown.found;
  const isAtLimit = changes.config.detect.max_objects >= max && `${label} is at its limit of ${count(max)}.`;
  disable(button, isAtLimit, `Raise ${label} to ${count(enough)}, for every client of the daemon`);
  button.onclick = () => setDetect({ max_objects: enough }, `${label} is now ${count(enough)} for each class.`);
}

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function repeat(task, periodMs) {
  for (;;) await Promise.all([document.hidden || task(), sleep(periodMs)]);
}

/** The outcome of a `button`'s request, with its name on an error. */
async function outcomeOf(button, pending) {
  const { error, warnings } = await pending;
  return { error: error && `${button} failed: ${error}`, warnings };
}

onSinglePress(byId("save"), async () => {
  report("save", await outcomeOf("Save", changes.make("save")), `Saved to ${known.settings.file}.`);
});
onSinglePress(byId("revert"), async () => {
  const outcome = await outcomeOf("Revert", changes.make("revert"));
  if (!outcome.error) {
    changes.forgetUndos();
    discardMistakes();
    settleAll();
  }
  const { file } = known.settings;
  report("revert", outcome, file ? `The settings are those of ${file}.` : "The unsaved changes are gone.");
});
byId("undo").onclick = async () => report("undo", await outcomeOf("Undo", changes.undo()));

offerHelp();
showSettings();
repeat(refreshState, STATE_PERIOD_MS);
repeat(refreshCameras, CAMERAS_PERIOD_MS);
repeat(async () => (await viewer.previews.advance()) || sleep(STATE_PERIOD_MS), PREVIEW_PERIOD_MS);
