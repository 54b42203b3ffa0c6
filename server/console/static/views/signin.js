import { session } from "../lib/api.js";
import { form, h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { brand, failure, field } from "../lib/parts.js";

export function signIn({ refusal, languages, done }) {
  function submit({ token }) {
    session.token = token.trim();
    done();
  }
  // The pattern allows only characters that are valid in a header.
  const input = h("input", { id: "token", name: "token", type: "password", required: true, pattern: "[ -~]+", autocomplete: "off" });
  return h("main", { class: "sign-in" },
    form({ class: "card" }, submit,
      h("div", { class: "card-head" }, brand(), languages),
      h("p", { class: "muted" }, t("Small, exact, read-only answers about Yandex Cloud.")),
      refusal && failure({ ...refusal, hint: "" }),
      field(t("Token"), input, t("The server’s own tokens are in access.json in its data directory. The token stays in this tab.")),
      h("button", { class: "primary" }, t("Sign in"))));
}
