// The machine's daemons, each with its state and a link to its own page. One daemon alone needs no list.

import { addressFor, get } from "./daemon.js";
import { byId, html, setText, swatch } from "./dom.js";

const TITLE = document.title;

/** So that the tabs of several cameras can be told apart. */
export function showCamera(status) {
  if (status?.camera) document.title = `${status.camera} · ${TITLE}`;
}

export async function refreshCameras() {
  const list = byId("cameras");
  const cameras = await get("cameras").catch(() => null);
  if (!cameras) {
    for (const link of list.children) showState(link, { state: "unknown", detail: "" });
    return;
  }
  // Links stay as they are while they can, so that none changes under a click or loses the focus.
  if (`${cameras.map(({ id }) => id)}` !== `${[...list.children].map((link) => link.dataset.id)}`) {
    list.replaceChildren(...cameras.map(newLink));
  }
  for (const [index, camera] of cameras.entries()) {
    setText(list.children[index].querySelector("span"), camera.name);
    showState(list.children[index], camera);
  }
  list.hidden = cameras.length < 2;
}

function newLink({ id, isShown }) {
  const properties = { href: addressFor(id), ariaCurrent: isShown ? "page" : null };
  const link = html("a", properties, swatch(), html("span", {}), html("small", {}));
  link.dataset.id = id;
  return link;
}

function showState(link, { state, fps, detail }) {
  link.dataset.state = state;
  link.title = detail;
  setText(link.lastElementChild, state === "streaming" ? `${Math.round(fps)} fps` : state);
}
