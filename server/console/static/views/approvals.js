import { request } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { moment, visibleJSON } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { badge, card, empty, facts, failure, heading, region } from "../lib/parts.js";

const pollInterval = 3000;

export function approvals({ title, policy, id, signal }) {
  const [list, message] = [h("div", { class: "stack" }), h("div")];
  const mayAnswer = policy.caller.approver && !policy.caller.unattended;
  // A card never moves or goes away under the pointer: the click would land on another call.
  const cards = new Map();

  async function refresh() {
    try {
      const { confirmations } = await request("GET", "v1/confirmations");
      const current = new Map(confirmations.filter((one) => !id || one.id === id).map((one) => [one.id, one]));
      for (const approval of current.values()) {
        if (!cards.has(approval.id)) cards.set(approval.id, list.appendChild(approvalCard(approval, mayAnswer)));
      }
      for (const [known, element] of cards) element.update(current.get(known));
      fill(message, cards.size === 0 && (id
        ? empty(t("There is no such request."), t("It has expired or been used, or this token may not see it."))
        : empty(t("Nothing waits for approval."), t("A call that needs a person’s consent appears here."))));
    } catch (error) {
      fill(message, failure(error));
      if (error.code === "unauthenticated") return;
    }
    setTimeout(() => signal.aborted || refresh(), pollInterval);
  }

  refresh();
  return [
    heading(title, t("An approval lets one call, with exactly these arguments, run once."), id && h("a", { href: "#approvals" }, t("All requests"))),
    !mayAnswer && failure({ code: "denied", message: t("It can see its own requests, but only an approver’s token can answer them.") }),
    list, message,
  ];
}

function approvalCard(approval, mayAnswer) {
  const [status, actions, problem] = [h("span", { class: "status", role: "status" }), region({ class: "inline actions" }), region()];
  let shown;

  function answer(verb) {
    problem.load(async () => update(await request("POST", `v1/confirmations/${approval.id}/${verb}`)));
  }
  function update(latest) {
    const state = latest?.status ?? "used or expired";
    if (state === shown) return;
    shown = state;
    fill(status, badge(state), latest?.decided_by && h("span", { class: "muted" }, " ", latest.decided_by));
    actions.load(() => mayAnswer && [
      h("button", { class: "primary", value: "approve", disabled: state !== "pending", onclick: () => answer("approve") }, t("Approve")),
      h("button", { value: "decline", disabled: !["pending", "approved"].includes(state), onclick: () => answer("decline") }, t("Decline")),
    ]);
  }

  const element = card(h("code", {}, approval.operation), status,
    facts([
      [t("Service"), [h("code", {}, approval.service), " — ", t(approval.purpose)]],
      [t("Risk"), [badge(approval.risk), " ", t(approval.reason)]],
      [t("Asked by"), [approval.user, approval.token].filter(Boolean).join(" · ")],
      [t("Expires"), moment(approval.expires_at)],
      [t("Arguments"), h("pre", {}, visibleJSON(approval.arguments, 2))],
    ]),
    actions, problem);
  return Object.assign(element, { update });
}
