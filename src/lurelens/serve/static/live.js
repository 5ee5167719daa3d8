// Keeping up with the service: others' work, new mail, long tasks and failing feeds.

import { get } from "./api.js";
import { $, $$, count } from "./dom.js";
import { refresh } from "./screen.js";

const LOOK_MS = 1000;
const PATIENCE_MS = 8000;

let asked = 0;
let shownVersion = null;

// Bars are changed in place, or a click on Cancel could fall between two of them.
export function drawTask({ id, title, progress, mails, is_cancelling }, place) {
  let bar = $(`[data-task="${id}"]`);
  if (!bar) {
    bar = place.appendChild($("#task").content.firstElementChild.cloneNode(true));
    bar.dataset.task = $("button", bar).dataset.value = id;
  }
  $("bdi", bar).textContent = title;
  $(".muted", bar).textContent = is_cancelling ? "stopping" : mails ? count(mails, "mail") : "";
  if (progress === null) $("progress", bar).removeAttribute("value");
  else $("progress", bar).value = progress;
  return bar;
}

function drawState({ tasks, troubles, undo, outdated }) {
  const bars = tasks.map((task) => drawTask(task, $("#tasks")));
  for (const bar of $$("#tasks > *")) if (!bars.includes(bar)) bar.remove();
  const text = troubles.join("\n");
  if ($("#troubles").textContent !== text) $("#troubles").textContent = text;
  $("#outdated").hidden = !outdated;
  $("#outdated span").textContent = count(outdated, "mail");
  Object.assign($("#undo").dataset, { value: undo?.action ?? "", campaign: undo?.campaign ?? "" });
  $("#undo").disabled = !undo;
  $("#undo").title = undo?.title ?? "No verdict to undo";
}

export async function updateState() {
  const mine = ++asked;
  const state = await get("review/state", PATIENCE_MS);
  if (mine === asked) drawState(state);
  return state;
}

export async function keepUp() {
  try {
    if (document.hidden) return;
    const { version } = await updateState();
    if (version !== shownVersion && (await refresh())) shownVersion = version;
    document.dispatchEvent(new Event("looked"));
  } catch (error) {
    // When the service does not answer, the notice of that says enough. It goes with the next answer.
    if ($("#offline").hidden) $("#troubles").textContent = error.message;
  } finally {
    setTimeout(keepUp, LOOK_MS);
  }
}
