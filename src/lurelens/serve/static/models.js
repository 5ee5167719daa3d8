// The dialog that adapts the model to the verdicts, and switches between models.

import { markup, send } from "./api.js";
import { $, complain } from "./dom.js";
import { updateState } from "./live.js";

let drawn;

async function draw() {
  const fresh = await markup("review/models");
  if (fresh !== drawn) $("#model-list").innerHTML = drawn = fresh;
}

async function change(method, path, body) {
  $("#models .complaint").textContent = "";
  await send(method, path, body);
  await Promise.all([draw(), updateState()]);
}

export async function showModels() {
  await draw();
  $("#models").showModal();
}

export const adapt = () => change("POST", "v1/models");
export const useModel = (name) => change("PUT", "v1/model", { name });
export const removeModel = (name) => confirm(`Remove the model ${name}?`) && change("DELETE", `v1/models/${name}`);
export const rescan = () => send("POST", "v1/rescan").then(updateState);

document.addEventListener("looked", () => $("#models").open && draw().catch(complain));
