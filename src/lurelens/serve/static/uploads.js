// Getting mail in: files, folders and pasted text. The service scans it while the analyst works on.

import { NoAnswer, get, send, sendForm } from "./api.js";
import { $, count, say } from "./dom.js";
import { settle } from "./guard.js";
import { drawTask, updateState } from "./live.js";
import { NOTHING, go, refresh, view } from "./screen.js";

const FILES_AT_ONCE = 200;
const BYTES_AT_ONCE = 50e6;
const AT_ONCE_MS = 2000;

let sending; // cancels the upload that is under way
let uploading = Promise.resolve();
let unsent = 0; // files; those that the service has are scanned whatever becomes of the page

window.addEventListener("beforeunload", (event) => unsent && event.preventDefault());

function* batches(files) {
  let batch = [];
  let bytes = 0;
  for (const file of files) {
    if (batch.length === FILES_AT_ONCE || (batch.length && bytes + file.size > BYTES_AT_ONCE)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(file);
    bytes += file.size;
  }
  if (batch.length) yield batch;
}

// The task that scanned the files, once it has ended; null if the sending was cancelled.
async function scanBatch(files, title, onSent) {
  const limit = Number($("#bar").dataset.maxBytes);
  if (files[0].size > limit) throw new Error(`Over the limit of ${limit / 1e6} MB (--max-upload-megabytes).`);
  const form = new FormData();
  for (const file of files) form.append("file", file);
  const draw = (progress) => drawTask({ id: "sending", title: `Sending ${title}`, progress }, $("#sending"));
  draw(0);
  sending = new AbortController();
  let task = await sendForm("v1/uploads", form, draw, sending.signal).finally(() => $("#sending").replaceChildren());
  onSent();
  if (task && sending.signal.aborted) await cancel(task.id);
  for (let pause = 20; ["waiting", "running"].includes(task?.state); pause = Math.min(2 * pause, 400)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    try {
      task = await get(`v1/tasks/${task.id}`);
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error; // a service that is only slow is still scanning
    }
  }
  return task;
}

async function upload(files) {
  const total = { mails: 0, known: 0, skipped: 0, first: null, failures: [], isCancelled: false };
  unsent = files.length;
  for (const batch of batches(files)) {
    const title = batch.length > 1 ? count(batch.length, "file") : batch[0].name;
    try {
      const task = await scanBatch(batch, title, () => (unsent -= batch.length));
      for (const name of ["mails", "known", "skipped"]) total[name] += task?.[name] ?? 0;
      total.first ??= task?.first;
      if (task?.state === "failed") throw new Error(`${task.message}.`);
      total.isCancelled = task?.state !== "done";
      if (total.isCancelled) break;
    } catch (error) {
      total.failures.push(`${title}: ${error.message}`);
    }
  }
  unsent = 0;
  return total;
}

function summary({ mails, known, skipped, failures, isCancelled }) {
  return [
    isCancelled && "Cancelled.",
    `Added ${count(mails - known, "mail")}.`,
    known && `${known.toLocaleString("en")} ${known > 1 ? "were" : "was"} in the queue already.`,
    skipped && `Skipped ${count(skipped, "file")} with no mail.`,
    failures.length && `Not added in full: ${failures.slice(0, 3).join(" ")}`,
    failures.length > 3 && `And ${failures.length - 3} more.`,
  ].filter(Boolean).join(" ");
}

function uploadInTurn(files) {
  const done = uploading.then(() => upload(files));
  uploading = done.catch(() => {});
  return done;
}

const show = (id) => go({ ...NOTHING, search: "", within: "", mail: String(id) });

export async function addFiles(files) {
  if (!files.length) return;
  $("#add").close();
  const [started, before] = [performance.now(), view];
  const total = await uploadInTurn(files);
  // One mail that is scanned at once is what the analyst is waiting for. Anything else leaves their mail open.
  const isAwaited = total.mails === 1 && view === before && performance.now() - started < AT_ONCE_MS;
  const wasReading = Boolean($("article"));
  await Promise.allSettled([updateState(), isAwaited ? show(total.first) : refresh()]);
  if (isAwaited && wasReading) settle();
  say(summary(total), total.failures.length > 0);
}

export async function addPasted() {
  const text = $("#pasted").value;
  if (!text.trim()) return;
  const total = await uploadInTurn([new File([text], "pasted")]);
  if (!total.first) throw new Error(summary(total));
  $("#pasted").value = "";
  if ($("#add").open) await show(total.first); // no key reaches the mail behind a dialog
  $("#add").close();
  say(summary(total));
}

async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [new File([file], entry.fullPath.slice(1))];
  }
  const reader = entry.createReader();
  const files = [];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    files.push(...(await Promise.all(some.map(filesIn))).flat());
  }
  return files.sort((one, other) => one.name.localeCompare(other.name));
}

export async function addDropped(transfer) {
  const dropped = [...transfer.items].filter((item) => item.kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry) : item.getAsFile();
  });
  const files = (await Promise.all(dropped)).flat();
  if (dropped.length && !files.length) say("That folder holds no files.", true);
  await addFiles(files);
}

export async function cancel(id) {
  if (id === "sending") return sending.abort();
  await send("DELETE", `v1/tasks/${id}`);
  await updateState();
}
