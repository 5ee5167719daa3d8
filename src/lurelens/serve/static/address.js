// What is shown, as the part of the address after "#", which no server or proxy sees.

const DEFAULTS = { shown: "open", order: "worst", by: "campaign", search: "", within: "", mail: "", campaign: "" };
const ID = /^[1-9]\d{0,14}$/;
const VALID = {
  shown: /^(open|reviewed|all)$/,
  order: /^(worst|newest|oldest)$/,
  by: /^(campaign|mail)$/,
  search: /^.{0,300}$/,
  within: ID,
  mail: ID,
  campaign: ID,
};

// Only what `hash` names.
export function parse(hash) {
  const isValid = ([name, value]) => Object.hasOwn(VALID, name) && VALID[name].test(value);
  return Object.fromEntries([...new URLSearchParams(hash.slice(1))].filter(isValid));
}

export const readAddress = () => ({ ...DEFAULTS, ...parse(location.hash) });

export function writeAddress(view, replace) {
  const hash = `#${new URLSearchParams(Object.entries(view).filter(([name, value]) => value !== DEFAULTS[name]))}`;
  if (hash !== (location.hash || "#")) history[replace ? "replaceState" : "pushState"](null, "", hash);
}
