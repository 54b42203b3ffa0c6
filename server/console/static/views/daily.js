// The costs view's chart: daily spend, with the forecast and the anomalies drawn over it.
import { call } from "../lib/api.js";
import { chart, datesBetween, nextDay } from "../lib/chart.js";
import { h } from "../lib/dom.js";
import { days, money } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { foldedNotes, nothing, records, table } from "../lib/parts.js";

export async function dailySpend({ period, filter }) {
  const running = period === "mtd";
  // Early in a month, its own days would be too few to show a pattern.
  const args = { period: running ? "35d" : period, filter };
  const optional = (reply) => reply.catch((error) => ({ notes: [error.message] }));
  const [trend, anomalies, forecastReply] = await Promise.all([
    // Forecasts and anomalies are before grants, so the bars must be too.
    call("cost_trend", { ...args, step: "day", basis: "before_grants" }),
    optional(call("cost_anomalies", args)),
    running ? optional(call("cost_forecast", { filter })) : {},
  ]);
  if (!trend.tables) return nothing(t("Nothing to show."), trend.notes);
  const charts = trend.tables.map((source) => {
    const currency = source.name;
    const found = records(anomalies.tables?.find(({ name }) => name === currency));
    const amounts = new Map(records(source).map((row) => [row.day, row.amount]));
    const [first, last] = ends(trend.facts.period);
    const [monthStart, monthEnd] = ends(forecastReply.facts?.period ?? trend.facts.period);
    const forecast = forecastOf(forecastReply, currency);
    const points = datesBetween(first, forecast ? monthEnd : last).map((date) => ({
      date, amount: amounts.get(date), earlier: date < monthStart,
      anomaly: found.filter((anomaly) => marks(anomaly, date)).map((anomaly) => `${t(anomaly.kind)}: ${anomaly.service}`).join("; "),
    }));
    return [chart({ points, forecast, currency }), found.length > 0 && anomalyTable(found, currency)];
  });
  const said = [...new Set([trend, anomalies, forecastReply].flatMap((reply) => reply.notes ?? []))];
  return [charts, foldedNotes(said)];
}

function ends(period) {
  const dates = period.match(/\d{4}-\d\d-\d\d/g);
  return [dates[0], dates.at(-1)];
}

/** A spike marks all its days, a step only its first. */
function marks(anomaly, date) {
  const [from, to] = ends(anomaly.days);
  return date === from || (anomaly.kind.startsWith("spike") && date > from && date <= to);
}

/** The level at which the remaining days would reach the estimate. It is drawn, never spelt. */
function forecastOf({ facts, estimates }, currency) {
  const total = estimates?.total?.[currency];
  if (!total) return undefined;
  const [start, end] = ends(facts.period);
  const from = facts.spent_through ? nextDay(facts.spent_through) : start;
  const remaining = datesBetween(from, end).length;
  const level = (amount = total) => (amount - (facts.spent?.[currency] ?? 0)) / remaining;
  return remaining > 0 && {
    from, mean: level(), low: level(estimates.low?.[currency]), high: level(estimates.high?.[currency]),
    text: t("the month is expected to end at {0}", money(total, currency)),
  };
}

const anomalyTable = (found, currency) => table([
  { title: t("Anomaly"), cell: (row) => [t(row.kind), h("small", {}, days(row.days.replace("from", t("from"))))], kind: "tight" },
  { title: t("Service"), cell: (row) => [row.service, h("small", {}, row.sku)] },
  { title: t("Resource"), cell: (row) => [row.name || row.resource, h("small", {}, row.folder)], kind: "name" },
  { title: t("Estimated excess"), cell: (row) => money(row.excess, currency, { signDisplay: "exceptZero" }), kind: "number" },
], found);
