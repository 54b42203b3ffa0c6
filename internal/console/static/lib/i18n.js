import { russian } from "./ru.js";

export const language = () => localStorage.getItem("language") ?? (navigator.language.startsWith("ru") ? "ru" : "en");

export const setLanguage = (code) => localStorage.setItem("language", code);

/** Translates an English phrase, ours or one of the server's fixed words, and fills in {0}, {1}… */
export function t(phrase, ...values) {
  const text = language() === "ru" && Object.hasOwn(russian, phrase) ? russian[phrase] : phrase;
  return text.replace(/\{(\d)\}/g, (place, at) => values[at] ?? place);
}
