import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { badge, card, facts, heading, table } from "../lib/parts.js";

export function parameters({ title, policy }) {
  const { caller, limits } = policy;
  const yesNo = (value) => (value ? t("yes") : t("no"));
  return [
    heading(title, t("The policy in force for this token. It is changed only in the config file.")),
    h("div", { class: "columns even" },
      card(t("This token"), false, facts([
        [t("Name"), caller.name],
        [t("Role"), caller.role],
        [t("Folders"), policy.folders.join(", ") || t("all connected")],
        [t("May approve"), yesNo(caller.approver)],
        [t("May administer"), yesNo(caller.admin)],
      ])),
      card(t("Limits"), false, facts([
        [t("Calls a minute"), caller.admin ? t("no limit") : number(limits.calls_per_minute)],
        [t("Calls an hour in a conversation"), number(limits.conversation_calls)],
        [t("Repeats of one call"), number(limits.repeats)],
        [t("Tokens in a reply"), number(limits.reply_tokens)],
        [t("Assistant profiles"), policy.assistants.join(", ")],
      ]))),
    card(t("Where data goes"), false, h("div", { id: "flows" }, facts(policy.data_flows.map((flow) => [t(flow.to), t(flow.what)])))),
    card(t("Always refused"), false, h("p", { class: "inline" }, policy.always_denied.map((what) => h("span", { class: "badge bad" }, t(what))))),
    operations(policy.operations),
  ];
}

const why = (decision) => (decision.promoted ? t("an administrator made it automatic") : t(decision.reason ?? ""));

function operations(decisions) {
  // Denied and confirmed operations come first, because a reader looks for those.
  const order = ["confirm", "deny", "auto"];
  const rows = Object.entries(decisions).map(([name, decision]) => ({ name, ...decision }))
    .sort((a, b) => order.indexOf(a.mode) - order.indexOf(b.mode));
  const list = h("div", { id: "operations" });
  const show = (text) => fill(list, table([
    { title: t("Operation"), cell: (row) => [h("code", {}, row.name), h("small", {}, why(row))], kind: "name" },
    { title: t("Mode"), cell: (row) => badge(row.mode) },
    { title: t("Risk"), cell: (row) => t(row.risk), kind: "wide-only" },
  ], rows.filter((row) => row.name.includes(text.trim().toLowerCase()))));
  show("");
  const filter = h("input", { type: "search", placeholder: t("Filter by name"), "aria-label": t("Filter by name"), oninput: () => show(filter.value) });
  return card(t("Operations"), filter, list);
}
