import { request } from "../lib/api.js";
import { form, h } from "../lib/dom.js";
import { duration, moment, number, percent } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { adminOnly, badge, card, empty, heading, meter, region, table, tile } from "../lib/parts.js";

export function cache({ title, policy }) {
  if (!policy.caller.admin) return [heading(title), adminOnly()];
  const [page, message] = [region({ class: "stack" }), region({ id: "message", class: "toast", role: "status" })];

  function reload() {
    return page.load(async () => {
      const report = await request("GET", "v1/admin/cache");
      return [totals(report), h("div", { class: "columns even" }, hitRates(report.operations), lifetimes(report.lifetimes, policy, setLifetime))];
    });
  }
  function change(method, path, body, describe) {
    message.load(async () => {
      const changed = await request(method, `v1/admin/cache/${path}`, body);
      await reload();
      return h("p", { class: "done" }, describe(changed));
    });
  }
  /** With no ttl, the lifetime goes back to the configured one. */
  function setLifetime(name, ttl) {
    change(ttl ? "PUT" : "DELETE", `ttl/${encodeURIComponent(name)}`, ttl && { ttl },
      (now) => t("The lifetime of {0} is now {1}.", now.name, duration(now.ttl)));
  }

  reload();
  const purge = h("button", { id: "purge", onclick: () => change("POST", "purge", {}, () => t("The cache is empty.")) }, t("Empty the cache"));
  return [heading(title, t("Hit rates are this replica’s. Lifetimes apply to all replicas."), purge), page, message];
}

const totals = ({ total, since, redis }) => h("div", { class: "tiles" },
  tile(t("Hit rate"), percent(100 * total.hit_rate), t("since {0}", moment(since))),
  tile(t("Loads saved"), number(total.upstream_calls_saved), t("misses: {0}, stale replies: {1}", number(total.misses), number(total.stale))),
  tile(t("Entries"), number(total.entries), number(total.bytes / 1e6, { style: "unit", unit: "megabyte", maximumFractionDigits: 2 })),
  tile("Redis", { off: t("Not used"), up: t("Connected"), down: t("Down") }[redis], t("hits: {0}", number(total.redis_hits))));

const hitRates = (operations) => card(t("Hit rates"), false, operations.length === 0
  ? empty(t("Nothing has been cached yet."))
  : table([
    { title: t("Operation"), cell: (row) => [h("code", {}, row.name), h("small", {}, t("hits: {0}, misses: {1}", number(row.hits), number(row.misses)))], kind: "name" },
    { title: t("Hit rate"), cell: (row) => [percent(100 * row.hit_rate), meter(100 * row.hit_rate)], kind: "number" },
  ], operations.toSorted((a, b) => b.hits + b.misses - a.hits - a.misses)));

function lifetimes(rows, policy, set) {
  const ttlInput = (id, label, value) => h("input", { id, name: "ttl", class: "short", value, required: true, placeholder: "5m", autocomplete: "off", "aria-label": label });
  const editor = ({ name, ttl, origin }) => form({ class: "inline" }, (values) => set(name, values.ttl.trim()),
    ttlInput(`ttl-${name}`, t("Lifetime of {0}", name), duration(ttl)),
    h("button", { id: `save-${name}` }, t("Save")),
    origin === "override" && h("button", { id: `reset-${name}`, type: "button", class: "quiet", onclick: () => set(name) }, t("Reset")));
  const cached = Object.entries(policy.operations).filter(([, { risk, mode }]) => risk !== "external" && mode !== "confirm");
  return card(t("Lifetimes"), h("span", { class: "muted" }, t("30s, 5m or 2h; 0 turns caching off")),
    table([
      { title: t("Name"), cell: (row) => [h("code", {}, row.name), " ", row.origin !== "built-in" && badge(row.origin)], kind: "name" },
      { title: t("Lifetime"), cell: editor },
    ], rows),
    form({ class: "inline" }, ({ name, ttl }) => set(name, ttl.trim()),
      h("select", { name: "name", required: true, "aria-label": t("Operation") },
        h("option", { value: "" }, t("For one operation…")), cached.map(([name]) => h("option", {}, name))),
      ttlInput("new-ttl", t("Lifetime")), h("button", { id: "add-ttl" }, t("Save"))));
}
