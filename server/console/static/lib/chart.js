// Daily spend as SVG. Numbers here are used only for positions; every amount shown is the server's string.
import { fill, h, svg } from "./dom.js";
import { day, money, number } from "./format.js";
import { t } from "./i18n.js";

const dayLength = 86_400_000;
const box = { height: 230, top: 14, bottom: 24, left: 56 };

export const nextDay = (date) => new Date(Date.parse(date) + dayLength).toISOString().slice(0, 10);

export function datesBetween(from, to) {
  const dates = [];
  for (let date = from; date <= to; date = nextDay(date)) dates.push(date);
  return dates;
}

/**
 * points: one {date, amount, anomaly, earlier} a day, with no amount where there is no data.
 * forecast: {from, mean, low, high, text}, the level of the days from a date on.
 */
export function chart({ points, forecast, currency }) {
  const picture = svg("svg", { height: box.height, width: "100%", "aria-hidden": "true" });
  const readout = h("p", { class: "readout", "aria-live": "polite" });
  let chosen = points.findLastIndex((point) => point.amount);

  function choose(at) {
    chosen = Math.min(Math.max(at, 0), points.length - 1);
    const { date, amount, anomaly } = points[chosen];
    const ahead = forecast && date >= forecast.from;
    picture.querySelectorAll(".day").forEach((group, index) => group.classList.toggle("chosen", index === chosen));
    fill(readout,
      h("span", { class: "muted" }, day(date)),
      amount && h("strong", {}, money(amount, currency)),
      h("span", { class: "muted" }, amount ? ahead && t("so far") : ahead ? forecast.text : t("no data")),
      anomaly && h("span", { class: "badge warn" }, anomaly));
  }

  const onkeydown = (event) => {
    const to = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: points.length }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    choose(to);
  };
  const plot = h("div", { class: "plot", tabindex: 0, role: "application", "aria-label": t("Daily spend. The arrow keys move between days."), onkeydown }, picture);
  new ResizeObserver(() => {
    if (plot.clientWidth === 0) return;
    fill(picture, shapes(points, forecast, plot.clientWidth, choose));
    choose(chosen);
  }).observe(plot);

  const key = (kind, label) => h("span", { class: `key ${kind}` }, label);
  return h("div", { class: "chart" },
    h("div", { class: "chart-head" }, readout, h("p", { class: "legend" },
      key("spent", t("Spent")),
      points.some((point) => point.anomaly) && key("anomaly", t("Anomaly")),
      forecast && key("forecast", t("Forecast, mean per day")))),
    plot);
}

function shapes(points, forecast, width, choose) {
  const levels = ticks([...points.map((point) => Number(point.amount ?? 0)), forecast?.high ?? 0]);
  const [lowest, highest] = [levels[0], levels.at(-1)];
  const y = (value) => box.top + ((highest - value) / (highest - lowest)) * (box.height - box.top - box.bottom);
  const step = (width - box.left) / points.length;
  const x = (at) => box.left + at * step;
  const span = (from, to) => ({ y: y(Math.max(from, to)), height: Math.abs(y(from) - y(to)) });
  const labelEvery = 7 * Math.ceil(64 / (7 * step));
  const ahead = forecast && x(points.findIndex((point) => point.date >= forecast.from));
  return [
    levels.map((level) => [
      svg("line", { class: "grid", x1: box.left, x2: width, y1: y(level), y2: y(level) }),
      svg("text", { x: box.left - 8, y: y(level) + 4, "text-anchor": "end" }, number(level, { notation: "compact" })),
    ]),
    forecast && [
      svg("rect", { class: "ahead", x: ahead, width: width - ahead, ...span(0, forecast.mean) }),
      svg("rect", { class: "range", x: ahead, width: width - ahead, ...span(forecast.low, forecast.high) }),
      svg("line", { class: "mean", x1: ahead, x2: width, y1: y(forecast.mean), y2: y(forecast.mean) }),
    ],
    points.map(({ date, amount, anomaly, earlier }, at) =>
      svg("g", { class: ["day", anomaly && "anomaly", earlier && "earlier"].filter(Boolean).join(" "), onpointerenter: () => choose(at) },
        svg("rect", { class: "lane", x: x(at), width: step, ...span(lowest, highest) }),
        amount && svg("rect", { class: "bar", x: x(at) + step * 0.16, width: step * 0.68, rx: Math.min(2, step / 5), ...span(0, Number(amount)) }),
        anomaly && svg("circle", { cx: x(at + 0.5), cy: y(Math.max(Number(amount ?? 0), 0)) - 7, r: Math.min(3, step / 2.5) }),
        at % labelEvery === 0 && x(at) + 48 < width && svg("text", { x: x(at), y: box.height - 6 }, day(date)))),
  ];
}

/** Round levels that take in zero and all the values. */
function ticks(values) {
  const [least, most] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rough = (most - least || 1) / 5;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.floor(least / step);
  return Array.from({ length: Math.max(Math.ceil(most / step) - first, 1) + 1 }, (_, at) => (first + at) * step);
}
