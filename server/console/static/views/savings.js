// The costs view's list of waste.
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { money } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { foldedNotes, nothing, records, restRow, table } from "../lib/parts.js";

const kinds = () => ({
  disk: t("Unattached disk"),
  stopped_vm: t("Stopped VM"),
  address: t("Unused address"),
  snapshot: t("Old snapshot"),
  image: t("Old image"),
  balancer: t("Balancer with no targets"),
  idle_vm: t("Idle VM"),
  idle_gpu: t("Idle GPU VM"),
  oversized_namespace: t("Oversized namespace"),
  commitment: t("Commitment to buy"),
  oversized_vm: t("Oversized VM"),
  stopped_cluster: t("Stopped cluster"),
});

export async function savings() {
  const { estimates = {}, tables = [], notes } = await call("cost_savings");
  const totals = Object.entries(estimates.total ?? {}).map(([currency, amount]) => money(amount, currency));
  return [
    totals.length > 0 && h("p", { class: "total" }, h("strong", {}, totals.join(", ")), " ", h("span", { class: "muted" }, t("a month"))),
    tables.length === 0 && nothing(t("Nothing to save was found."), notes),
    tables.map((source) => table([
      { title: t("Resource"), cell: (row) => restRow(row.kind) ?? [row.name, h("small", {}, kinds()[row.kind] ?? row.kind)], kind: "name" },
      { title: t("Folder"), cell: (row) => [row.folder, h("small", {}, row.team || row.owner)], kind: "wide-only" },
      { title: t("Evidence"), cell: (row) => [row.evidence, h("small", {}, row.action)], kind: "muted" },
      { title: t("Monthly saving"), cell: (row) => (row.amount ? money(row.amount, source.name) : "—"), kind: "number" },
    ], records(source))),
    tables.length > 0 && foldedNotes(notes),
  ];
}
