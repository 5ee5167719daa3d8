// The review page. The server renders and escapes all mail; this script swaps those parts in and sends changes back.

const PAGE_SIZE = 100;
const REFRESH_MS = 10_000;

const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const view = { shown: "open", limit: PAGE_SIZE, id: null, queueMarkup: "" };
const verdictsGiven = [];

// One thing at a time, in the order asked: a quick typist's keys each reach the mail they were meant for.
let pending = Promise.resolve();
function enqueue(task) {
  pending = pending.then(task).catch((error) => say(error.message, true));
}

function say(message, failed = false) {
  $("#status").textContent = message;
  $("#status").classList.toggle("failed", failed);
}

async function request(path, options = {}) {
  // Relative to the page, but without a login that its address may hold.
  const response = await fetch(new URL(path, location.origin + location.pathname), options).catch(() => {
    throw new Error(`The service does not answer.${options.method ? " This was not saved." : ""}`);
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(`Failed: ${typeof detail === "string" ? detail : response.statusText}`);
}

const markup = async (path) => (await request(path)).text();
const rowIds = () => $$(".row").map((row) => row.dataset.value);

async function loadQueue() {
  const query = new URLSearchParams({ shown: view.shown, search: $("#search").value, limit: view.limit });
  const fresh = await markup(`review/queue?${query}`);
  if (fresh !== view.queueMarkup) $("#queue").innerHTML = view.queueMarkup = fresh;
  markCurrentRow();
}

function markCurrentRow() {
  for (const row of $$(".row")) row.setAttribute("aria-current", row.dataset.value === view.id);
}

async function open(id) {
  $("#reader").innerHTML = id ? await markup(`review/mails/${id}`) : $("#nothing").innerHTML;
  view.id = id ?? null;
  $("#reader").scrollTop = 0;
  markCurrentRow();
  $('.row[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
}

async function restart() {
  view.limit = PAGE_SIZE;
  await loadQueue();
  await open(rowIds()[0]);
}

async function more() {
  view.limit += PAGE_SIZE;
  await loadQueue();
}

async function step(by) {
  const place = rowIds().indexOf(view.id) + by;
  if (place === rowIds().length && $(".more")) await more();
  if (rowIds()[place]) await open(rowIds()[place]);
}

// After a change to the open mail: if it has left the list, the one that took its place is opened.
async function moveOn() {
  const place = Math.max(rowIds().indexOf(view.id), 0);
  await loadQueue();
  const ids = rowIds();
  await open(ids.includes(view.id) ? view.id : (ids[place] ?? ids.at(-1)));
}

function save(id, review) {
  const headers = { "Content-Type": "application/json" };
  return request(`v1/mails/${id}`, { method: "PATCH", headers, body: JSON.stringify(review) });
}

// Press one control of a kind, or release it if it is pressed. It shows as pressed only once that is saved.
async function choose(action, value, field, saved) {
  const controls = $$(`#reader [data-action="${action}"]`);
  const control = controls.find((control) => control.dataset.value === value);
  if (!control) return;
  const pressed = control.getAttribute("aria-pressed") !== "true";
  await save(view.id, { [field]: pressed ? saved : null });
  for (const other of controls) other.setAttribute("aria-pressed", pressed && other === control);
  say(`The ${field} is ${pressed ? "saved" : "taken back"}.`);
}

function focusSentence(by) {
  const sentences = $$(".sentence");
  const place = sentences.indexOf(document.activeElement);
  sentences[place < 0 ? 0 : place + by]?.focus();
}

async function upload(files) {
  if (!files.length) return;
  const limit = Number($("#bar").dataset.maxBytes);
  const added = new Set();
  const failures = [];
  for (const [number, file] of files.entries()) {
    say(`Scanning ${number + 1} of ${files.length}…`);
    try {
      if (file.size > limit) throw new Error(`Over the limit of ${limit / 1e6} MB (--max-megabytes).`);
      const path = `v1/mails?${new URLSearchParams({ source: file.name })}`;
      for (const id of await (await request(path, { method: "POST", body: file })).json()) added.add(String(id));
    } catch (error) {
      failures.push(`${file.name}: ${error.message}`);
    }
  }
  $("#add").close();
  const summary = `Scanned ${added.size} mail${added.size === 1 ? "" : "s"}.`;
  say(failures.length ? `${summary} ${failures.length} not added. ${failures[0]}` : summary, failures.length > 0);
  if (!added.size) return false;
  Object.assign(view, { shown: "open", limit: PAGE_SIZE });
  $("#search").value = "";
  await loadQueue();
  await open(rowIds().find((id) => added.has(id)) ?? [...added][0]);
  return true;
}

const actions = {
  open,
  more,
  step,
  sentence: focusSentence,
  show: (shown) => ((view.shown = shown), restart()),
  rate: (value) => choose("rate", value, "rating", Number(value)),
  mark: (value = document.activeElement.dataset.value) => choose("mark", value, "lure", value?.split(",").map(Number)),
  async label(value) {
    if (!view.id) return;
    const before = $("article").dataset.label || null;
    await save(view.id, { label: value });
    verdictsGiven.push({ id: view.id, label: before });
    say(`Saved as ${value}. Press u to undo.`);
    await moveOn();
  },
  async undo() {
    const last = verdictsGiven.pop();
    if (!last) return say("No verdict to undo.");
    await save(last.id, { label: last.label });
    await loadQueue();
    await open(last.id);
    say("Undone.");
  },
  async remove() {
    if (!view.id || !confirm("Delete this mail and your review of it from Lurelens?")) return;
    await request(`v1/mails/${view.id}`, { method: "DELETE" });
    say("Deleted.");
    await moveOn();
  },
  async scan() {
    const text = $("#pasted").value;
    if (text.trim() && (await upload([new File([text], "pasted")]))) $("#pasted").value = "";
  },
  async ratings() {
    $("#chart").innerHTML = await markup("review/ratings");
    $("#ratings").showModal();
  },
};

// These change only where the next key goes, so they cannot wait their turn.
const immediate = {
  add: () => $("#add").showModal(),
  help: () => $("#help").showModal(),
  close: () => $("dialog[open]").close(),
  choose: () => $("#files").click(),
  search: () => $("#search").select(),
};

function act(name, value) {
  if (name in immediate) immediate[name]();
  else enqueue(() => actions[name](value));
}

const KEYS = {
  j: ["step", 1], k: ["step", -1], l: ["sentence", 1], h: ["sentence", -1], m: ["mark"],
  p: ["label", "phishing"], b: ["label", "benign"], u: ["undo"], d: ["remove"],
  5: ["rate", "5"], 4: ["rate", "4"], 3: ["rate", "3"], 2: ["rate", "2"], 1: ["rate", "1"],
  "/": ["search"], a: ["add"], r: ["ratings"], "?": ["help"],
};

document.addEventListener("keydown", (event) => {
  if (event.target === $("#pasted") && event.key === "Enter" && (event.ctrlKey || event.metaKey)) return act("scan");
  if (event.target === $("#search") && ["Enter", "Escape"].includes(event.key)) return event.target.blur();
  if (event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]") || event.target === $("#search")) return;
  const key = event.target.matches(".sentence") && event.key === "Enter" ? KEYS.m : KEYS[event.key];
  if (!key) return;
  event.preventDefault();
  // A key that is held down may move, but must not pass verdicts on mail that nobody has seen.
  if (!event.repeat || ["step", "sentence"].includes(key[0])) act(...key);
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-action]");
  const isSelectingText = control?.matches(".sentence") && !getSelection().isCollapsed;
  if (control && !isSelectingText && event.detail < 2) act(control.dataset.action, control.dataset.value);
});

let typing;
$("#search").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => enqueue(restart), 150);
});

function addFiles(list) {
  const files = [...list];
  enqueue(() => upload(files));
}

$("#files").addEventListener("change", (event) => {
  addFiles(event.target.files);
  event.target.value = "";
});

document.addEventListener("paste", (event) => {
  if (event.target.matches("input, textarea")) return;
  event.preventDefault();
  if (event.clipboardData.files.length) return addFiles(event.clipboardData.files);
  $("#pasted").value = event.clipboardData.getData("text/plain");
  act("add");
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault(); // or the browser would open what was dropped
    document.body.classList.toggle("dropping", type === "dragover" && event.dataTransfer.types.includes("Files"));
    if (type === "drop") addFiles(event.dataTransfer.files);
  });
}

// Mail also arrives from IMAP and the API.
setInterval(() => {
  if (!document.hidden) enqueue(() => loadQueue().then(() => view.id ?? open(rowIds()[0])));
}, REFRESH_MS);
enqueue(restart);
