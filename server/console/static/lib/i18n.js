import { russianNotes } from "./ru-notes.js";
import { russian } from "./ru.js";

export const language = () => localStorage.getItem("language") ?? (navigator.language.startsWith("ru") ? "ru" : "en");

export const setLanguage = (code) => localStorage.setItem("language", code);

/** Translates an English phrase, ours or one of the server's fixed words, and fills in {0}, {1}… */
export function t(phrase, ...values) {
  const text = language() === "ru" && Object.hasOwn(russian, phrase) ? russian[phrase] : phrase;
  return filled(text, values);
}

const filled = (text, values) => text.replace(/\{(\d)\}/g, (place, at) => values[at] ?? place);

/** Translates a note that the server wrote for a model. One that is not listed stays in English. */
export function note(sentence) {
  for (const [english, translation] of language() === "ru" ? Object.entries(russianNotes) : []) {
    const pattern = english.replace(/[.*+?^$()|[\]\\]/g, "\\$&").replace(/\{\d\}/g, "(.+)");
    const [found, ...values] = sentence.match(`^${pattern}$`) ?? [];
    if (found) return filled(translation, values);
  }
  return sentence;
}
