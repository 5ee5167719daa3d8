// The review page: which key, click or drop does what.

import { markup } from "./api.js";
import { $, complain, copy } from "./dom.js";
import { holding } from "./guard.js";
import { keepUp, updateState } from "./live.js";
import { adapt, removeModel, rescan, showModels, useModel } from "./models.js";
import { focusSentence, label, mark, rate, remove, undo } from "./reviewing.js";
import { NOTHING, followAddress, go, list, more, open, step } from "./screen.js";
import { addDropped, addFiles, addPasted, cancel } from "./uploads.js";

const ACTIONS = {
  label, mark, rate, remove, undo, more, step, cancel, adapt, rescan, useModel, removeModel,
  sentence: focusSentence,
  scan: addPasted,
  models: showModels,
  show: (shown) => list({ shown }),
  within: (within) => list({ within, search: "" }),
  copyTicket: () => copy($("#ticket").textContent, $('[data-action="copyTicket"]')),
  back: () => go(NOTHING),
  add: () => $("#add").showModal(),
  help: () => $("#help").showModal(),
  close: () => $("dialog[open]").close(),
  choose: () => $("#files").click(),
  search: () => $("#search").select(),
  async ratings() {
    $("#chart").innerHTML = await markup("review/ratings");
    $("#ratings").showModal();
  },
};

const KEYS = {
  j: ["step", 1], k: ["step", -1], l: ["sentence", 1], h: ["sentence", -1], m: ["mark"],
  p: ["label", "phishing"], b: ["label", "benign"], u: ["undo"], d: ["remove"],
  5: ["rate", "5"], 4: ["rate", "4"], 3: ["rate", "3"], 2: ["rate", "2"], 1: ["rate", "1"],
  "/": ["search"], a: ["add"], r: ["ratings"], "?": ["help"],
};
const SCROLLING_KEYS = ["ArrowDown", "ArrowUp", "PageDown", "PageUp", "Home", "End", " "];

// At once, never later: an action reads its mail from the screen.
async function run(work, ...values) {
  try {
    await work(...values);
  } catch (error) {
    complain(error);
  }
}

const act = (name, value) => run(ACTIONS[name], value);

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const isTyping = target.matches("input:not([type=checkbox]), textarea, select");
  if (target === $("#pasted") && key === "Enter" && (event.ctrlKey || event.metaKey)) return act("scan");
  if (target.matches("input") && ["Enter", "Escape"].includes(key)) return event.preventDefault(), target.blur();
  if (event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]") || isTyping) return;
  const pressesControl = key === " " && target.matches("button, summary, input");
  if (SCROLLING_KEYS.includes(key) && !pressesControl && !$("#reader").contains(target)) $("#reader").focus();
  const action = target.matches(".sentence") && key === "Enter" ? KEYS.m : KEYS[key];
  if (!action) return;
  event.preventDefault();
  // A key that is held down may move, but must not pass verdicts on mail that nobody has seen.
  if (!event.repeat || ["step", "sentence"].includes(action[0])) act(...action);
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-action], [data-copy], a[href^='#']");
  if (!event.target.closest("#menu summary, #menu label")) $("#menu").open = false;
  if (!control) return;
  if (control.matches("[data-copy]")) return copy(control.dataset.copy, control);
  if (control.matches("a")) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return; // to a new tab
    event.preventDefault();
    return run(open, control);
  }
  const isSelectingText = control.matches(".sentence") && !getSelection().isCollapsed;
  // The second click of a double click would land on the next mail's button.
  if (!isSelectingText && event.detail < 2) act(control.dataset.action, control.dataset.value);
});

// A part that few want, such as the raw headers, is fetched when it is unfolded.
document.addEventListener("toggle", ({ target }) => {
  const { from } = target.dataset;
  if (target.open && from) run(async () => (target.lastElementChild.innerHTML = await markup(from)));
}, true);

let typing;
$("#search").addEventListener("input", () => {
  const typed = (typing = {});
  run(holding, async () => {
    await new Promise((resolve) => setTimeout(resolve, 200));
    if (typed === typing) await list({ search: $("#search").value, within: "" }, location.hash.includes("search="));
  });
});
$("#order").addEventListener("change", ({ target }) => (target.blur(), run(list, { order: target.value })));
$("#grouped").addEventListener("change", ({ target }) => {
  target.blur();
  run(list, { by: target.checked ? "campaign" : "mail", within: "" });
});
window.addEventListener("popstate", () => run(followAddress));

if ($("#analyst")) {
  $("#analyst").value = localStorage.analyst ?? "";
  $("#analyst").addEventListener("input", ({ target }) => (localStorage.analyst = target.value.toWellFormed()));
}

$("#files").addEventListener("change", ({ target }) => {
  run(addFiles, [...target.files]);
  target.value = "";
});

document.addEventListener("paste", (event) => {
  if (event.target.matches("input, textarea")) return;
  event.preventDefault();
  if (event.clipboardData.files.length) return run(addFiles, [...event.clipboardData.files]);
  $("#pasted").value = event.clipboardData.getData("text/plain");
  act("add");
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault(); // or the browser would open what was dropped
    document.body.classList.toggle("dropping", type === "dragover" && event.dataTransfer.types.includes("Files"));
    if (type === "drop") run(addDropped, event.dataTransfer);
  });
}

run(holding, () => updateState().then(followAddress)).then(keepUp);
