// The pieces that views are made of.
import { fill, h } from "./dom.js";
import { note, t } from "./i18n.js";

export const brand = () => h("p", { class: "brand" }, h("img", { src: "console/icon.svg", alt: "", width: 26, height: 26 }), "yclens");

export const heading = (title, lead, ...controls) =>
  h("div", { class: "heading" }, h("div", {}, h("h1", { tabindex: -1 }, title), h("p", { class: "muted" }, lead)), controls);

export const card = (title, control, ...content) =>
  h("section", { class: "card" }, h("div", { class: "card-head" }, h("h2", {}, title), control), content);

export const tile = (label, value, detail) =>
  h("div", { class: "tile" }, h("p", { class: "muted" }, label), h("div", { class: "value" }, value), h("div", { class: "detail" }, detail));

export const empty = (title, text) => h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, text));

export const adminOnly = () => empty(t("This token may not use this view."), t("Sign in with an administrator’s token."));

export const field = (label, control, help) => h("label", { class: "field" }, h("span", {}, label), control, help && h("small", {}, help));

export const facts = (pairs) =>
  h("dl", {}, pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));

export const notes = (sentences = []) =>
  sentences.length > 0 && h("ul", { class: "notes" }, sentences.map((sentence) => h("li", {}, note(sentence))));

/** An empty view, with the notes that say why. */
export const nothing = (title, sentences = []) => empty(title, sentences.map(note).join(" "));

export const foldedNotes = (sentences = []) =>
  sentences.length > 0 && h("details", {}, h("summary", {}, t("Notes ({0})", sentences.length)), notes(sentences));

/** Labels a row that a reply adds itself, and no other: the server quotes a real name that looks like one. */
export function restRow(name) {
  const [matches, count] = name.match(/^(?:rounding|other \((\d+)\))$/) ?? [];
  return matches && h("span", { class: "muted" }, count ? t("other ({0})", count) : t("rounding"));
}

const tones = {
  good: ["ok", "auto", "approved", "hit"],
  warn: ["confirm", "pending", "confirmation_required", "sensitive", "external", "paid", "stale", "rate_limited"],
  bad: ["deny", "denied", "declined", "unauthenticated", "upstream_denied", "internal", "unavailable"],
};

/** One of the server's fixed words, translated and coloured. */
export const badge = (word) => h("span", { class: `badge ${Object.keys(tones).find((tone) => tones[tone].includes(word)) ?? ""}` }, t(word));

export function meter(percentage) {
  const filled = h("span");
  filled.style.width = `${Math.min(Math.max(Number(percentage), 0), 100)}%`;
  return h("span", { class: "meter", "aria-hidden": "true" }, filled);
}

/** A row of buttons, one of which is pressed. Options map a value to its label. */
export function choice(id, label, options, chosen, choose) {
  const buttons = Object.entries(options).map(([value, text]) =>
    h("button", { type: "button", value, "aria-pressed": String(value === chosen), onclick: () => press(value) }, text));
  function press(value) {
    for (const button of buttons) button.setAttribute("aria-pressed", button.value === value);
    choose(value);
  }
  return h("div", { id, class: "choice", role: "group", "aria-label": label }, buttons);
}

/** Each column is {title, cell(row), kind}, where kind is the cells' class. */
export const table = (columns, rows) =>
  h("div", { class: "scroll" }, h("table", {},
    h("thead", {}, h("tr", {}, columns.map(({ title, kind }) => h("th", { class: kind, scope: "col" }, title)))),
    h("tbody", {}, rows.map((row) => h("tr", {}, columns.map(({ cell, kind }) => h("td", { class: kind }, cell(row))))))));

/** The rows of a reply's table, as objects by column name. */
export const records = (source) => (source?.rows ?? []).map((row) => Object.fromEntries(source.columns.map((name, at) => [name, row[at]])));

export function failure(error) {
  const titles = {
    denied: t("This token may not do that."),
    unauthenticated: t("The token was not accepted."),
    confirmation_required: t("This call waits for a person’s approval."),
  };
  if (error instanceof Error) reportError(error);
  return h("div", { class: `failure ${error.code ?? ""}`, role: "alert" },
    h("strong", {}, titles[error.code]),
    h("p", {}, error.message),
    error.confirmation
      ? h("a", { href: `#approvals/${error.confirmation.id}` }, t("Open the request"))
      : h("p", { class: "muted" }, error.hint));
}

/** A place whose content is loaded. The old content stays until the new is there, and only the latest load is shown. */
export function region(attributes = {}, first = undefined) {
  const element = h("div", attributes);
  let latest;
  element.load = async (draw) => {
    const mine = (latest = Promise.resolve().then(draw).catch(failure));
    element.setAttribute("aria-busy", "true");
    const content = await mine;
    if (mine !== latest) return;
    // Replacing the focused control would send a keyboard user back to the top of the page.
    const focused = element.contains(document.activeElement) && document.activeElement;
    fill(element, content).removeAttribute("aria-busy");
    if (focused) {
      element.tabIndex = -1;
      (document.getElementById(focused.id) ?? element).focus({ preventScroll: true });
    }
  };
  if (first) element.load(first);
  return element;
}
