// Talking to the service, as this analyst in this tab.

import { $ } from "./dom.js";

const PATIENCE_MS = 30_000;

// Undo belongs to the tab, and outlasts a reload.
sessionStorage.tab ??= crypto.getRandomValues(new Uint32Array(3)).join("-");

const identity = () => ({
  "Lurelens-Tab": sessionStorage.tab,
  "Lurelens-User": encodeURIComponent(localStorage.analyst ?? ""),
});

// Relative to the page, but without a login that its address may hold.
const url = (path) => new URL(path, location.origin + location.pathname);

export class NoAnswer extends Error {}

function refusal(status, text) {
  let detail;
  try {
    ({ detail } = JSON.parse(text));
  } catch {} // a proxy's own page
  const cause = typeof detail === "string" ? detail : `status ${status}`;
  return new Error(`${status === 409 ? "Not saved" : "Failed"}: ${cause}.`);
}

async function request(path, { method = "GET", body, patience = PATIENCE_MS } = {}) {
  const headers = { ...identity(), ...(body && { "Content-Type": "application/json" }) };
  let response, text;
  try {
    const signal = AbortSignal.timeout(patience);
    response = await fetch(url(path), { method, headers, body: body && JSON.stringify(body), signal });
    text = await response.text();
  } catch {
    $("#offline").hidden = false;
    throw new NoAnswer(method === "GET" ? "That could not be loaded." : "That was not confirmed as saved. Try again.");
  }
  $("#offline").hidden = true;
  if (!response.ok) throw refusal(response.status, text);
  return text;
}

export const markup = (path, query = {}) => request(`${path}?${new URLSearchParams(query)}`);
export const get = async (path, patience) => JSON.parse(await request(path, { patience }));
export const send = async (method, path, body) => JSON.parse((await request(path, { method, body })) || "null");

// Unlike fetch, this tells how much has been sent. It gives null when `signal` ends it.
export function sendForm(path, form, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("POST", url(path));
    call.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    // From here on the service may have started, and only it can cancel.
    call.upload.onload = () => (signal.onabort = null);
    call.onload = () =>
      call.status < 300 ? resolve(JSON.parse(call.responseText)) : reject(refusal(call.status, call.responseText));
    call.onerror = () => reject(new Error("It could not be read or sent."));
    call.onabort = () => resolve(null);
    signal.onabort = () => call.abort();
    call.send(form);
  });
}
