// The forms that add a website or a list, and change settings.

import { act, state } from "./api.js";
import { pasted } from "./curation.js";
import { ask, field } from "./dialog.js";
import { h } from "./dom.js";
import { options } from "./parts.js";
import { go } from "./routes.js";
import { start } from "./standing.js";

export const RENDERING = { auto: "When needed", always: "Always", never: "Never" };
const LITERAL = { spellcheck: "false", autocapitalize: "off", autocomplete: "off" };

export function addWebsite(url = "") {
  const address = h("input", {
    name: "url",
    value: url,
    required: true,
    placeholder: "docs.example.com",
    inputmode: "url",
    ...LITERAL,
  });
  const name = field("Name", h("input", { name: "title", placeholder: "From the address", ...LITERAL }));
  const defaults = Object.fromEntries(Object.entries(state.fields).map(([key, each]) => [key, each.default]));
  ask({
    title: "Add a website",
    lead: "Crawl it at once, or only discover its pages, so that you can exclude some before any text is stored.",
    body: [field("Start address", address), settingsFields(defaults, name)],
    choices: { crawl: "Crawl", discover: "Discover only" },
    async submit(fields, action) {
      const settings = changed(fields, defaults);
      const added = await act("add", { url: fields.url.value, name: fields.title.value, action, settings });
      go("overview", { source: added.name });
    },
  });
}

export function addList() {
  const urls = h("textarea.code", { name: "urls", rows: 10, required: true, ...LITERAL });
  ask({
    title: "Add a list of URLs",
    lead: "Only these pages are read, on any hosts. Their links are not followed.",
    body: [
      field("URLs", urls, "One a line, cells from a spreadsheet, or a JSON array"),
      field("Name", h("input", { name: "title", placeholder: "urls", ...LITERAL })),
    ],
    choices: { crawl: "Crawl", discover: "Discover only" },
    async submit(fields, action) {
      const added = await act("add_list", { urls: urls.value, name: fields.title.value, action });
      go("overview", { source: added.name });
    },
  });
}

export function changeSettings(source) {
  ask({
    title: "Crawl settings",
    lead: `${source.name} remembers them from its next run on. If they would delete documents, you see which first.`,
    body: settingsFields(source.settings),
    choices: { crawl: "Save and crawl", discover: "Save and discover" },
    submit: (fields, action) =>
      start(source, action, { settings: changed(fields, source.settings), shown: source.settings }),
  });
}

/** The server lists the fields, from the declarations of the settings. */
function settingsFields(now, name) {
  const ofKinds = (...kinds) =>
    Object.entries(state.fields)
      .filter(([, each]) => kinds.includes(each.kind))
      .map(([key, each]) => settingField(key, each, now[key]));
  return [
    h("div.fields", ofKinds("int", "float")),
    h("div.checks", ofKinds("bool")),
    h("div.fields", ofKinds("list")),
    h("div.fields", ofKinds("choice", "str"), name),
  ];
}

function settingField(name, { kind, label, help, form, least, choices, default: usual }, value) {
  const hint = help[0].toUpperCase() + help.slice(1);
  switch (kind) {
    case "bool":
      return h("label.check", { title: hint }, h("input", { type: "checkbox", name, checked: value }), label);
    case "list": {
      const placeholder = form === "GLOB" ? "/docs/*" : "";
      const lines = h("textarea.code", { name, rows: 2, placeholder, ...LITERAL }, value.join("\n"));
      return field(label, lines, `${hint}, one a line`);
    }
    case "choice": {
      const texts = Object.fromEntries(choices.map((each) => [each, (name === "render" && RENDERING[each]) || each]));
      return field(label, h("select", { name }, options(texts, value)), hint);
    }
    case "str":
      return field(label, h("input", { name, value, ...LITERAL }), hint);
    default: {
      const blank = usual === null ? { placeholder: "No limit" } : { required: true };
      const step = kind === "int" ? 1 : "any";
      const amount = h("input", { name, type: "number", value, min: least, step, ...blank });
      return field(label, amount, form === "SECONDS" ? `${hint}, in seconds` : hint);
    }
  }
}

function read({ type, value, checked }) {
  if (type === "checkbox") return checked;
  if (type === "number") return value === "" ? null : Number(value);
  return type === "textarea" ? pasted(value) : value || null;
}

function changed(fields, before) {
  const settings = Object.keys(before).map((key) => [key, read(fields[key])]);
  return Object.fromEntries(settings.filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(before[key])));
}
