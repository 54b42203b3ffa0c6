import { t } from "./i18n.js";

/** The token lasts as long as the tab, and is sent only in a header: there is no cookie to ride on. */
export const session = {
  get token() {
    return sessionStorage.getItem("token") ?? "";
  },
  set token(value) {
    sessionStorage.setItem("token", value);
  },
};

// An approver must see a long number as it was sent, not the nearest float.
const exactly = (_, value, parsed) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && parsed ? JSON.rawJSON(parsed.source) : value;

/** Resolves to the reply, or rejects with the server's {code, message, hint}. */
export async function request(method, path, body) {
  let response, reply;
  try {
    response = await fetch(path, {
      method,
      headers: { Authorization: `Bearer ${session.token}`, "Content-Type": "application/json" },
      body: JSON.stringify(body),
      cache: "no-store",
    });
    reply = JSON.parse(await response.text(), exactly);
  } catch {
    throw { code: "unavailable", message: t("The server does not answer.") };
  }
  if (!response.ok) throw reply.error ?? { message: response.statusText };
  return reply;
}

export const call = (operation, args = {}) => request("POST", `v1/ops/${operation}`, args);

/** Resolves to {reply, text, tokens}. */
export const preview = (operation, args) => request("POST", `v1/ops/${encodeURIComponent(operation)}?preview=true`, args);
