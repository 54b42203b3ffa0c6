import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { days, money, percent } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { card, choice, empty, heading, meter, notes, nothing, records, region, restRow, table, tile } from "../lib/parts.js";
import { dailySpend } from "./daily.js";
import { savings } from "./savings.js";

const dimensions = () => ({ service: t("Service"), folder: t("Folder"), resource: t("Resource"), sku: "SKU" });

export function costs({ title, policy, query }) {
  const allowed = (operation) => (policy.operations[operation]?.mode ?? "deny") !== "deny";
  if (!["cost_summary", "cost_trend", "cost_breakdown", "cost_savings"].some(allowed)) {
    return [heading(title), empty(t("This token may not use this view."), t("Its role has no cost operations."))];
  }
  const [filters, summary, daily, split] = [region(), region({ id: "summary" }), region({ id: "daily" }), region({ id: "breakdown" })];
  const period = () => query.get("period") ?? "mtd";
  const chosen = () => Object.keys(dimensions()).filter((dimension) => query.has(dimension));
  const selection = () => ({
    period: period(),
    filter: chosen().map((dimension) => `${dimension}="${query.get(dimension).replaceAll('"', '""')}"`).join(","),
  });

  // The address holds the selection, so Back undoes a click and a link shares the page.
  function remember(changes) {
    for (const [name, value] of Object.entries(changes)) value ? query.set(name, value) : query.delete(name);
    history.pushState(null, "", `#costs?${query}`);
  }
  function select(changes) {
    remember(changes);
    loadAll();
  }
  function loadBreakdown() {
    const open = Object.keys(dimensions()).filter((dimension) => !query.has(dimension));
    const by = query.get("by") ?? open[0] ?? "sku";
    const switcher = choice("by", t("Split by"), dimensions(), by, (dimension) => {
      remember({ by: dimension });
      loadBreakdown();
    });
    split.load(async () => {
      const reply = await call("cost_breakdown", { ...selection(), by });
      const path = chosen().map((dimension) => h("span", { class: "muted" }, " › ", query.get(dimension)));
      return card([t("Breakdown"), path], switcher, breakdown(reply, by, open.includes(by) && ((name) => select({ [by]: name, by: "" }))));
    });
  }
  function loadAll() {
    filters.load(() => chosen().length > 0 && h("div", { class: "filters" }, chosen().map((dimension) =>
      h("button", { title: t("Remove this filter"), onclick: () => select({ [dimension]: "", by: "" }) },
        h("span", { class: "muted" }, dimensions()[dimension]), query.get(dimension), h("span", { "aria-hidden": "true" }, "×")))));
    summary.load(async () => tiles(await call("cost_summary", selection())));
    daily.load(() => dailySpend(selection()));
    loadBreakdown();
  }

  loadAll();
  const periods = { mtd: t("This month"), last_month: t("Last month"), "30d": t("30 days") };
  return [
    heading(title, t("From the billing export, by the same calls that an assistant makes."),
      choice("period", t("Period"), periods, period(), (value) => select({ period: value }))),
    filters, summary, card(t("Daily spend"), h("span", { class: "muted" }, t("before grants")), daily), split,
    card(t("Savings"), h("span", { class: "muted" }, t("estimates, whatever the period and filter")), region({ id: "savings" }, savings)),
  ];
}

function tiles({ facts = {}, estimates = {}, notes: said }) {
  const lines = (amounts, options) => (amounts ? Object.entries(amounts).map(([currency, amount]) => h("p", {}, money(amount, currency, options))) : "—");
  const ranges = Object.entries(estimates.low ?? {}).map(([currency, low]) => h("p", {}, `${money(low, currency)} – ${money(estimates.high[currency], currency)}`));
  const [after, before] = (facts.compared ?? "").split(" against ");
  return [
    h("div", { class: "tiles" },
      tile(t("Spent"), lines(facts.total), [h("p", {}, days(facts.period)), t(facts.status)]),
      tile(facts.change_for_equal_days ? t("Change, for equal days") : t("Change"), lines(facts.change_for_equal_days ?? facts.change, { signDisplay: "exceptZero" }),
        before && [h("p", {}, (facts.per_day_change_pct ?? facts.change_pct)?.replace(/[+-][\d.]+%/g, (change) => percent(parseFloat(change), { signDisplay: "exceptZero" }))), t("{0} against {1}", days(after), days(before))]),
      estimates.total && tile(t("Month-end estimate"), lines(estimates.total), [ranges, t("before grants")]),
      tile(t("Credits"), lines(facts.credits), t("grants and discounts, already counted"))),
    notes([...(facts.only_folders ? [t("Only these folders: {0}.", facts.only_folders.join(", "))] : []), ...(said ?? [])]),
  ];
}

function breakdown(reply, by, open) {
  function name(row) {
    const label = [row.name || row[by], row.name && h("small", {}, row[by])];
    return open ? h("button", { class: "link", onclick: () => open(row[by]) }, label) : label;
  }
  if (!reply.tables) return nothing(t("Nothing to show."), reply.notes);
  return reply.tables.map((source) => table([
    { title: dimensions()[by] ?? by, cell: (row) => restRow(row[by]) ?? name(row), kind: "name" },
    { title: "", cell: (row) => meter(row.share), kind: "wide-only" },
    { title: t("Share"), cell: (row) => row.share && percent(row.share, { minimumFractionDigits: 1 }), kind: "number muted" },
    { title: t("Amount"), cell: (row) => money(row.amount, source.name), kind: "number" },
  ], records(source)));
}
