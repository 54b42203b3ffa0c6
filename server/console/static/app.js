// The frame around the views, and the choice of view by the address's fragment.
import { request, session } from "./lib/api.js";
import { h, icon } from "./lib/dom.js";
import { language, setLanguage, t } from "./lib/i18n.js";
import { brand, choice, failure } from "./lib/parts.js";
import { approvals } from "./views/approvals.js";
import { audit } from "./views/audit.js";
import { cache } from "./views/cache.js";
import { costs } from "./views/costs.js";
import { parameters } from "./views/parameters.js";
import { signIn } from "./views/signin.js";
import { tryIt } from "./views/try.js";

const views = () => [
  { name: "costs", title: t("Costs"), draw: costs, icon: "M4 16v-5m6 5V4m6 12V8" },
  { name: "try", title: t("Try it"), draw: tryIt, icon: "m4 6 4 4-4 4m7 1h5" },
  { name: "approvals", title: t("Approvals"), draw: approvals, icon: "M10 3 4 5v5c0 3 2 6 6 7 4-1 6-4 6-7V5zm-2.5 7 2 2 3-4" },
  { name: "parameters", title: t("Parameters"), draw: parameters, icon: "M3 6h14M3 14h14M7 3.5v5m6 3v5" },
  { name: "cache", title: t("Cache"), draw: cache, icon: "M11 3 5 11h5l-1 6 6-8h-5z" },
  { name: "audit", title: t("Audit"), draw: audit, icon: "M4 5h12M4 10h12M4 15h7" },
];

let leaving = new AbortController();

async function show(focus = "h1") {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  let policy, refusal;
  if (session.token) {
    try {
      policy = await request("GET", "v1/policy");
    } catch (error) {
      refusal = error;
    }
  }
  if (signal.aborted) return;
  document.documentElement.lang = language();
  if (policy) {
    document.body.replaceChildren(frame(policy, signal));
  } else {
    document.title = "yclens";
    document.body.replaceChildren(signIn({ refusal, languages: languages(), done: () => show() }));
  }
  (document.querySelector(focus) ?? document.querySelector("input")).focus({ preventScroll: true });
  scrollTo(0, 0);
}

function frame(policy, signal) {
  const [, name, id, query] = location.hash.match(/^#?([^/?]*)\/?([^?]*)\??(.*)$/);
  const view = views().find((candidate) => candidate.name === name) ?? views()[0];
  document.title = `${view.title} · yclens`;
  const link = (to) => h("a", { href: `#${to.name}`, "aria-current": to.name === view.name && "page" }, icon(to.icon), to.title);
  return h("div", { class: "frame" },
    h("header", { class: "side" },
      brand(),
      h("nav", { "aria-label": t("Sections") }, views().map(link)),
      h("div", { class: "account" },
        h("p", { class: "who" }, h("strong", {}, policy.caller.name), h("span", {}, t("role: {0}", policy.caller.role))),
        languages(),
        h("button", { id: "sign-out", class: "quiet", onclick: signOut }, t("Sign out")))),
    h("main", { id: view.name },
      policy.reload_error && failure({ message: policy.reload_error }),
      view.draw({ title: view.title, policy, id, query: new URLSearchParams(query), signal })));
}

function languages() {
  return choice("language", t("Language"), { en: "EN", ru: "RU" }, language(), (code) => {
    setLanguage(code);
    show("#language [aria-pressed=true]");
  });
}

function signOut() {
  session.token = "";
  show();
}

addEventListener("hashchange", () => show());
show();
