// Finding things on the page, and its status line.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function say(message, failed = false) {
  $("#status").textContent = message;
  $("#status").classList.toggle("failed", failed);
}

// The status line lies behind an open dialog, so the dialog has its own.
export function complain(error) {
  const place = $("dialog[open] .complaint");
  if (place) place.textContent = error.message;
  else say(error.message, true);
}

export async function copy(text, button) {
  // Not navigator.clipboard, which a page on plain HTTP lacks.
  const give = (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault());
  document.addEventListener("copy", give);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", give);
  if (!isCopied) return say("The browser refused to copy.", true);
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), 1500);
}
