import { language } from "./i18n.js";

const locale = () => (language() === "ru" ? "ru" : "en-GB");

export const number = (value, options) => new Intl.NumberFormat(locale(), options).format(value);

/** Spells the server's decimal string. Intl reads a string exactly, with no float in between. */
export const money = (amount, currency, options) =>
  number(amount, { style: "currency", currency, currencyDisplay: "narrowSymbol", minimumFractionDigits: 2, ...options });

export const percent = (value, options) => number(value, { style: "unit", unit: "percent", maximumFractionDigits: 1, ...options });

export const day = (date) =>
  new Date(date).toLocaleDateString(locale(), { day: "numeric", month: "short", timeZone: "UTC" }).replace(" ", "\u00a0");

/** Spells each date in a text such as "2026-09-01..2026-09-15". */
export const days = (text) => text.replaceAll("..", " – ").replace(/\d{4}-\d\d-\d\d/g, day);

export const moment = (time) =>
  new Date(time).toLocaleString(locale(), { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", second: "2-digit" });

/** Turns Go's "1h0m0s" into "1h". */
export const duration = (text) => text.replace(/(?<=\D)(0m)?0s$/, "");

/** JSON with invisible and direction-changing characters spelt out, so that what is read is what is sent. */
export const visibleJSON = (value, indent) =>
  JSON.stringify(value, null, indent).replace(/[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Zl}\p{Zp}\x7f-\x9f]/gu,
    (character) => `\\u{${character.codePointAt(0).toString(16)}}`);
