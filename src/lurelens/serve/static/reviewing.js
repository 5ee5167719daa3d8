// Verdicts, lures, ratings, deleting and undo. Each reads its mail from the screen at the moment that it is asked for.

import { NoAnswer, send } from "./api.js";
import { $, $$, count, say } from "./dom.js";
import { holding, mayAct } from "./guard.js";
import { updateState } from "./live.js";
import { NOTHING, go, moveOn, refresh, view, withoutRefresh } from "./screen.js";

// Changes are sent in the order given.
let sending = Promise.resolve();
function inTurn(work) {
  const done = withoutRefresh(sending.then(work));
  sending = done.catch(() => {});
  return done;
}

// A refusal means that the screen is out of date, so it is brought up to date before the refusal is told.
async function orRefresh(saving) {
  try {
    return await saving;
  } catch (error) {
    if (!(error instanceof NoAnswer)) await refresh();
    throw error;
  }
}

// Save a change that takes the mail off the screen, then show the next. `save` gives what to say.
function saveAndLeave(save, leave) {
  say("Saving…");
  return orRefresh(
    holding(async () => {
      const saved = await inTurn(save);
      await Promise.allSettled([updateState(), leave()]); // if these fail, it is saved all the same
      say(saved);
    }),
  );
}

export function label(value) {
  const button = $(`#reader [data-action="label"][data-value="${value}"]`);
  if (!mayAct() || !button) return;
  const { ids, replacing, warning } = button.dataset;
  if (!ids) return say(`It is ${value} already.`);
  if (warning && !confirm(warning)) return;
  const verdict = { ids: ids.split(",").map(Number), label: value || null, replacing: replacing || null };
  return saveAndLeave(
    async () => {
      const { changed, left } = await send("POST", "v1/verdicts", verdict);
      if (!value) return "The verdict is taken back.";
      const saved = changed.length > 1 ? `Saved ${count(changed.length, "mail")} as ${value}.` : `Saved as ${value}.`;
      return left.length ? `${saved} Left ${left.length} that someone else dealt with meanwhile.` : saved;
    },
    value ? moveOn : () => go({}),
  );
}

export function undo() {
  if (!mayAct()) return;
  const { value: action, campaign } = $("#undo").dataset;
  if (!action) return say("No verdict to undo.");
  let mails;
  return saveAndLeave(
    async () => {
      const { changed, left } = await send("POST", `v1/verdicts/${action}/undo`);
      mails = [...changed, ...left];
      if (!left.length) return "Undone.";
      return `Yours is undone. Someone else's later verdict stands on ${count(left.length, "mail")}.`;
    },
    () => go({ ...NOTHING, ...(mails.length > 1 ? { campaign } : { mail: String(mails[0] ?? "") }) }),
  );
}

export function remove() {
  const id = $("article")?.dataset.id;
  if (!mayAct() || !id) return;
  if (!confirm(`Delete “${$("article h2 bdi").textContent}” and its review from Lurelens?`)) return;
  return saveAndLeave(async () => (await send("DELETE", `v1/mails/${id}`), "Deleted."), moveOn);
}

// Press one control of a kind, or release it if it is pressed. It shows as pressed only once that is saved.
function choose(action, value, field, saved) {
  const controls = $$(`#reader [data-action="${action}"]`);
  const control = controls.find((control) => control.dataset.value === value);
  if (!control || !mayAct()) return;
  const { dataset } = $("article");
  return orRefresh(
    inTurn(async () => {
      const pressed = control.getAttribute("aria-pressed") !== "true";
      const seen = { [field]: JSON.parse(dataset[field]), scan: Number(dataset.scan) };
      await send("PATCH", `v1/mails/${dataset.id}`, { [field]: pressed ? saved : null, seen });
      dataset[field] = JSON.stringify(pressed ? saved : null);
      for (const other of controls) other.setAttribute("aria-pressed", pressed && other === control);
      if (view.mail === dataset.id) say(`The ${field} is ${pressed ? "saved" : "taken back"}.`);
    }),
  );
}

export const rate = (value) => choose("rate", value, "rating", Number(value));

export const mark = (value = document.activeElement.dataset.value) =>
  choose("mark", value, "lure", value?.split(",").map(Number));

export function focusSentence(by) {
  const sentences = $$(".sentence");
  const place = sentences.indexOf(document.activeElement);
  sentences[place < 0 ? 0 : place + by]?.focus();
}
