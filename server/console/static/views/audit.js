import { request } from "../lib/api.js";
import { form, h } from "../lib/dom.js";
import { moment, number, visibleJSON } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { adminOnly, badge, empty, facts, field, heading, region, table } from "../lib/parts.js";

const pageSize = 50;
const outcomes = ["ok", "denied", "confirmation_required", "unauthenticated", "invalid_argument", "not_found", "rate_limited", "too_large", "upstream_denied", "unavailable", "internal"];

export function audit({ title, policy }) {
  if (!policy.caller.admin) return [heading(title), adminOnly()];
  const list = region({ id: "records" });

  function load(filter, newer = []) {
    list.load(async () => {
      const given = Object.entries({ ...filter, limit: pageSize, before: newer.at(-1)?.time }).filter(([, value]) => value);
      const { records } = await request("GET", `v1/admin/audit?${new URLSearchParams(given)}`);
      const all = [...newer, ...records];
      if (all.length === 0) return empty(t("No call matches."));
      return [calls(all), records.length === pageSize && h("button", { id: "older", onclick: () => load(filter, all) }, t("Show older"))];
    });
  }

  load({});
  const text = (name) => h("input", { name, autocomplete: "off", spellcheck: "false" });
  return [
    heading(title, t("Every call and every refusal, newest first.")),
    h("section", { class: "card" },
      form({ class: "fields filter" }, load,
        field(t("Operation"), text("operation")),
        field(t("Token"), text("token")),
        field(t("Call id"), text("call_id")),
        field(t("Outcome"), h("select", { name: "outcome" }, h("option"), outcomes.map((value) => h("option", { value }, t(value))))),
        h("button", {}, t("Show"))),
      list),
  ];
}

const caller = (record) => [record.user, record.token].filter(Boolean).join(" · ") || "—";

const calls = (records) => table([
  { title: t("Time"), cell: (row) => moment(row.time), kind: "tight muted wide-only" },
  { title: t("Operation"), cell: details, kind: "name fill" },
  { title: t("Caller"), cell: (row) => [caller(row), " ", h("span", { class: "muted" }, row.via)], kind: "tight wide-only" },
  { title: t("Outcome"), cell: (row) => badge(row.outcome) },
  { title: t("Cache"), cell: (row) => t(row.cache ?? ""), kind: "tight muted wide-only" },
  { title: t("ms"), cell: (row) => number(row.micros / 1000, { minimumFractionDigits: 1, maximumFractionDigits: 1 }), kind: "number muted wide-only" },
], records);

const details = (record) => h("details", {},
  h("summary", {}, h("code", {}, record.operation)),
  facts([
    [t("Time"), moment(record.time)],
    [t("Caller"), caller(record)],
    [t("Call id"), h("code", {}, record.call_id)],
    [t("Conversation"), record.conversation],
    [t("Approved by"), record.approved_by],
    [t("Error"), record.error],
    [t("Arguments"), record.arguments && h("code", {}, visibleJSON(record.arguments))],
  ]));
