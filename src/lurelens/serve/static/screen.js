// The queue and the reader. The service renders and escapes all mail; this swaps those parts in.

import { parse, readAddress, writeAddress } from "./address.js";
import { markup } from "./api.js";
import { $, $$ } from "./dom.js";
import { holding, isHeld, settle } from "./guard.js";

const PAGE_SIZE = 100;
export const NOTHING = { mail: "", campaign: "" };

export let view = readAddress(); // what is on screen
let wanted = view; // what will be, once it has loaded
let limit = PAGE_SIZE;
let turn = 0; // an answer to an earlier turn is dropped
let saves = 0; // under way
const drawn = { queue: null, reader: null };

// A phone shows the queue or the reader, so there nothing opens by itself.
const hasTwoPanes = () => !matchMedia("(max-width: 760px)").matches;
const isOpen = ({ mail, campaign }) => Boolean(mail || campaign);
const target = (link) => ({ ...NOTHING, ...(link && parse(link.hash)) });
const isRowOf = (row, { mail, campaign }) => row.hash === (mail ? `#mail=${mail}` : `#campaign=${campaign}`);

function currentRow(of = view) {
  const rows = $$(".row");
  const campaign = $("article")?.dataset.campaign;
  return rows.find((row) => isRowOf(row, of)) ?? rows.find((row) => isRowOf(row, { campaign }));
}

const fetchQueue = ({ shown, order, by, search, within }) =>
  markup("review/queue", { shown, order, by, search, limit, ...(within && { within }) });

function fetchReader({ mail, campaign }) {
  if (mail) return markup(`review/mails/${mail}`);
  return campaign ? markup(`review/campaigns/${campaign}`) : $("#nothing").innerHTML;
}

function drawQueue(fresh) {
  if (fresh !== drawn.queue) $("#queue").innerHTML = drawn.queue = fresh;
}

function drawReader(fresh) {
  $("#reader").innerHTML = drawn.reader = fresh;
  // The list of exits is shared with the HTML report, which has no script and so no buttons.
  const buttons = $("#copy-exits")?.content.cloneNode(true);
  for (const exit of $$("#reader .exit")) exit.prepend(buttons?.firstElementChild ?? "");
}

function markCurrentRow() {
  const current = currentRow();
  for (const row of $$(".row")) row.setAttribute("aria-current", row === current);
  return current;
}

function drawView(reader, replace) {
  view = wanted;
  writeAddress(view, replace);
  drawReader(reader);
  $("#reader").scrollTop = 0;
  document.body.classList.toggle("reading", isOpen(view));
  $("#order").value = view.order;
  $("#grouped").checked = view.by === "campaign";
  if (document.activeElement !== $("#search")) $("#search").value = view.search;
  if (!document.activeElement.matches("input, select, textarea")) $("#reader").focus({ preventScroll: true });
  markCurrentRow()?.scrollIntoView({ block: "nearest" });
}

// The same mail, as it is now: the analyst keeps their place in it.
function redrawReader(fresh) {
  if (fresh === drawn.reader) return;
  const reader = $("#reader");
  const { scrollTop } = reader;
  const covered = $("article")?.dataset.covers;
  const unfolded = $$("details", reader).map((details, place) => [details, place]).filter(([details]) => details.open);
  const sentence = $(".sentence:focus")?.dataset.value;
  drawReader(fresh);
  for (const [old, place] of unfolded) {
    const details = old.id ? document.getElementById(old.id) : $$("details", reader)[place];
    if (details && old.dataset.from) details.replaceWith(old); // with what was fetched into it
    else if (details) details.open = true;
  }
  reader.scrollTop = scrollTop;
  $(`.sentence[data-value="${sentence}"]`)?.focus({ preventScroll: true });
  if ($("article")?.dataset.covers !== covered) settle();
}

// Show another view. `choose` says what to open, once the fresh queue is drawn.
export function go(changes, { replace = false, choose, keepsQueue = false } = {}) {
  const mine = ++turn;
  wanted = { ...wanted, ...changes };
  if (["shown", "order", "by", "search", "within"].some((name) => wanted[name] !== view[name])) {
    [limit, keepsQueue] = [PAGE_SIZE, false];
  }
  return holding(async () => {
    try {
      if (!keepsQueue) {
        const queue = await fetchQueue(wanted);
        if (mine !== turn) return;
        drawQueue(queue);
      }
      if (choose) wanted = { ...wanted, ...choose() };
      const reader = await fetchReader(wanted);
      if (mine === turn) drawView(reader, replace);
    } catch (error) {
      if (mine === turn) wanted = view;
      throw error;
    }
  });
}

const firstRow = () => target(hasTwoPanes() ? $(".row") : null);

export const list = (changes, replace) => go(changes, { replace, choose: firstRow });

export const open = (link) => go(target(link), { keepsQueue: true });

export function followAddress() {
  const address = readAddress();
  $("#search").value = address.search;
  return go(address, { replace: true, choose: isOpen(address) ? undefined : firstRow });
}

export async function more() {
  limit += PAGE_SIZE;
  await holding(async () => drawQueue(await fetchQueue(view)));
  markCurrentRow();
}

export async function step(by) {
  const beside = () => $$(".row")[$$(".row").indexOf(currentRow(wanted)) + by];
  if (by > 0 && !beside() && $("#more")) await more();
  if (beside()) await open(beside());
}

// After a change to what is open: if that has left the queue, its nearest neighbour opens.
export function moveOn() {
  if (wanted !== view) return go({}); // the analyst is already on their way elsewhere
  const before = $$(".row").map((row) => row.hash);
  const place = before.indexOf(currentRow()?.hash);
  const neighbours = [...before.slice(place + 1), ...before.slice(0, Math.max(place, 0)).reverse()];
  return go({}, {
    choose() {
      const rows = new Map($$(".row").map((row) => [row.hash, row]));
      if ([...rows.values()].some((row) => isRowOf(row, view))) return {};
      return target(rows.get(neighbours.find((hash) => rows.has(hash))) ?? $(".row"));
    },
  });
}

// A refresh that overlaps a change may be older than it, so it is dropped.
export async function withoutRefresh(saving) {
  saves += 1;
  try {
    return await saving;
  } finally {
    saves -= 1;
    drawn.reader = null; // the change may have been drawn by hand
    if (!isHeld()) turn += 1;
  }
}

// Show what has changed meanwhile. It never takes the open mail away. False if it has to be tried again.
export async function refresh() {
  if (isHeld() || saves) return false;
  const mine = turn;
  const [queue, reader] = await Promise.all([fetchQueue(view), fetchReader(view)]);
  if (mine !== turn || isHeld() || saves) return false;
  drawQueue(queue);
  redrawReader(reader);
  markCurrentRow();
  if (!isOpen(view) && hasTwoPanes() && $(".row")) await go(firstRow(), { replace: true, keepsQueue: true });
  return true;
}
