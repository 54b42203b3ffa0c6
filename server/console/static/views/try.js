import { preview, request } from "../lib/api.js";
import { fill, form, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { badge, card, choice, empty, field, heading, region } from "../lib/parts.js";

export function tryIt({ title, policy }) {
  const page = region({}, async () => {
    const { tools } = await request("GET", "v1/tools?assistant=all");
    const usable = tools.filter((tool) => Object.hasOwn(policy.operations, tool.name));
    return usable.length > 0 ? workbench(usable, policy) : empty(t("This token may not use this view."), t("Its role has no operations."));
  });
  return [heading(title, t("Find a tool as a model would, run it, and see exactly what the model gets.")), page];
}

function workbench(tools, policy) {
  const [found, editor, output] = [region({ id: "found" }), h("div"), region({ id: "output", "aria-live": "polite" })];
  const all = h("select", { id: "operation", "aria-label": t("Operation"), onchange: () => pick(all.value) },
    tools.map(({ name }) => h("option", { value: name, selected: name === "cost_breakdown" }, name)));

  function pick(name) {
    const tool = tools.find((candidate) => candidate.name === name);
    all.value = name;
    fill(editor, toolForm(tool, policy.operations[name], async (args) => {
      await output.load(async () => answer(name, await preview(name, args)));
      output.scrollIntoView({ block: "nearest" });
    }));
  }
  function search({ query }) {
    found.load(async () => {
      const result = await preview("search_tools", { query });
      output.load(() => answer("search_tools", result));
      if (result.reply.tools.length === 0) return h("p", { class: "muted" }, t("No tool matches."));
      pick(result.reply.tools[0].name);
      return result.reply.tools.map(({ name, description }) =>
        h("button", { class: "found", value: name, onclick: () => pick(name) }, h("code", {}, name), h("small", {}, description)));
    });
  }

  pick(all.value);
  fill(output, empty(t("Nothing has run yet."), t("A search or a call shows its text here, with its size in tokens.")));
  const query = h("input", { id: "query", name: "query", type: "search", required: true, "aria-label": t("Find a tool"), placeholder: t("why did the bill grow?") });
  return h("div", { class: "columns" },
    h("div", { class: "stack" },
      card(t("Find a tool"), false, form({ class: "inline" }, search, query, h("button", {}, t("Search"))), found),
      card(t("Operation"), all, editor)),
    card(t("What the model gets"), false, output));
}

function toolForm({ description, inputSchema }, decision, run) {
  const properties = inputSchema.properties ?? {};
  function control([name, schema]) {
    const required = inputSchema.required?.includes(name);
    const options = schema.enum ?? (schema.type === "boolean" && [true, false]);
    const input = options
      ? h("select", { name, required }, h("option"), options.map((option) => h("option", {}, String(option))))
      : h("input", { name, required, autocomplete: "off", spellcheck: "false" });
    return field(h("code", {}, name, required && " *"), input, schema.description?.split(/(?<=,)/).map((part) => [part, h("wbr")]));
  }
  function submit(values) {
    const given = Object.entries(values).filter(([, text]) => text !== "");
    run(Object.fromEntries(given.map(([name, text]) => [name, typed(text, properties[name].type)])));
  }
  return form({ id: "arguments", class: "stack" }, submit,
    h("p", { class: "muted", lang: "en" }, description),
    h("div", { class: "fields" }, Object.entries(properties).map(control)),
    h("div", { class: "inline" }, h("button", { id: "run", class: "primary" }, t("Run")), badge(decision.risk), badge(decision.mode)));
}

/** What is not JSON goes as text, and the server says what is wrong with it. */
function typed(text, type) {
  try {
    return type === "string" ? text : JSON.parse(text);
  } catch {
    return text;
  }
}

function answer(name, { reply, text, tokens }) {
  const forms = { text, json: JSON.stringify(reply, null, 2) };
  const shown = h("pre", { tabindex: 0 }, text);
  return [
    h("div", { class: "card-head" },
      h("p", { class: "inline" }, h("code", {}, name), h("span", { id: "tokens", class: "badge accent" }, t("tokens: {0}", number(tokens))), reply.meta && badge(reply.meta.cache)),
      choice("format", t("Format"), { text: t("Text"), json: "JSON" }, "text", (format) => fill(shown, forms[format]))),
    shown,
  ];
}
