// A source's counts, progress, failures, runs and settings.

import { act, state } from "../api.js";
import { chart, recentRate } from "../chart.js";
import { askToDelete, preview } from "../deletions.js";
import { h, patch } from "../dom.js";
import { button, card, toast } from "../parts.js";
import { isDoubted } from "../remedies.js";
import { go, href } from "../routes.js";
import { pagesRead, start } from "../standing.js";
import { RENDERING, changeSettings } from "../website.js";
import { counted, label, number, readable, span, withoutFlags } from "../words.js";
import { advice } from "./advice.js";
import { runsCard } from "./runs.js";

const KEYS = {
  Depth: ["depth"],
  Pace: ["concurrency", "throttle"],
  Scope: ["subtree", "subdomains"],
  Follows: ["follow_links", "sitemaps"],
  Files: ["documents"],
  Browser: ["render"],
  Only: ["include"],
};

export function overviewTab() {
  const element = h("div.stack");
  const draw = (source) =>
    patch(
      element,
      h("div.stack.optional", advice(source)),
      counts(source),
      h(
        "div.columns.uneven",
        h("div.stack", h("div.optional", progress(source)), runsCard(source)),
        h("div.stack", failures(source), settings(source)),
      ),
    );
  return { element, draw };
}

function counts(source) {
  const tile = (text, value, outcome, hint, tone) =>
    h(
      "a.tile",
      { href: href("pages", { source: source.name, outcome }), title: hint, "data-tone": value > 0 && tone },
      h("span", text),
      h("strong", number(value)),
    );
  return h(
    "div.tiles",
    tile("Documents", source.documents, "crawled", "Read, and stored as paragraphs"),
    tile("Queued", source.pending, "pending", "Waiting for a visit"),
    tile("Discovered", source.discovered, "discovered", "Found, but not yet extracted"),
    tile("Failed", source.failed, "failed", "Could not be read", "bad"),
    tile("Stale", source.stale, "stale", "Kept, though the last crawl could not confirm them", "warn"),
  );
}

function progress({ runs: [run], samples, pending }) {
  const isLive = run?.status === "running";
  if (!isLive && (samples.length < 3 || !pagesRead(run.report))) return null;
  const { report } = run;
  const done = pagesRead(report) + report.failed + report.skipped;
  const figure = (value, text) => h("span", h("strong", value), ` ${text}`);
  return card(
    isLive ? "Progress" : "Last run",
    h("span.muted", span(isLive ? Math.max(report.seconds, samples.at(-1)?.[0] ?? 0) : report.seconds)),
    h(
      "div.body",
      h(
        "p.readout",
        isLive && figure(recentRate(samples), "pages a second"),
        figure(number(pagesRead(report)), "visited"),
        report.failed > 0 && figure(number(report.failed), "failed"),
      ),
      chart(samples, isLive),
      isLive && h("progress", { value: done, max: done + pending, "aria-label": "Share of the known pages visited" }),
    ),
  );
}

function failures(source) {
  const row = ({ reason, detail, count, example }) =>
    h(
      "li",
      h(
        "div",
        h("a.title", { href: href("pages", { source: source.name, outcome: reason }) }, withoutFlags(detail) || label(reason)),
        h(
          "p.clipped",
          count > 1 && "Such as ",
          h(
            "a",
            { href: href("pages", { source: source.name, at: example }) },
            readable(example).replace(/^https?:\/\/[^/]+/, ""),
          ),
        ),
      ),
      isDoubted({ reason, detail }) &&
        h("a.button.small", { href: href("pages", { source: source.name, outcome: reason, at: example }) }, "Review"),
      h("span.count", number(count)),
    );
  return h(
    "div.optional",
    source.failures.length > 0 && card("Failures", null, h("ul.rows", source.failures.slice(0, 6).map(row))),
  );
}

function settings(source) {
  const { depth, throttle, concurrency, include, render, ...has } = source.settings;
  const isWebsite = source.type === "website";
  const isList = source.type === "urls";
  const isWeb = isWebsite || isList;
  const facts = {
    Depth: !isList && (depth ?? "No limit"),
    Pace: isWeb && `Up to ${counted(concurrency, "request")} at once${throttle ? `, ${throttle} s apart` : ""}`,
    Scope: isList
      ? "The listed URLs"
      : isWebsite && `${has.subtree ? "The start folder" : "The whole site"}${has.subdomains ? ", with subdomains" : ""}`,
    Follows:
      isWebsite &&
      (has.follow_links ? (has.sitemaps ? "Links and sitemaps" : "Links") : has.sitemaps ? "Sitemaps" : "Nothing"),
    Files: isWeb && (has.documents ? "PDF and Office files are read" : "Not read"),
    Browser: isWeb && RENDERING[render],
    Only: include.length > 0 && include.join(", "),
  };
  const idle = { style: ".small", "aria-disabled": source.running };
  return card(
    "Settings",
    source.declared
      ? h("span.muted", "Set these in the configuration file")
      : isWebsite && button("Change", () => changeSettings(source), idle),
    h(
      "dl.facts.body",
      Object.entries(facts).map(([name, value]) => value !== false && [h("dt", name), h("dd", value, origin(source, name))]),
    ),
    h(
      "footer.actions",
      button("Rebuild", () => start(source, "rebuild"), { ...idle, title: "Fetch and extract everything again" }),
      button("Remove source", () => remove(source), { style: ".small.quiet.bad" }),
    ),
  );
}

/** A declared source's setting is the file's, or remembered from an earlier run, or the default. */
function origin({ declared, from_file: fromFile, settings }, fact) {
  const isChosen = (key) => JSON.stringify(settings[key]) !== JSON.stringify(state.fields[key].default);
  const origins = KEYS[fact].map((key) => (fromFile.includes(key) ? "from the file" : isChosen(key) && "remembered"));
  return declared && h("span.muted", ` (${[...new Set(origins.filter(Boolean))].join(" and ") || "default"})`);
}

function remove({ name, declared }) {
  askToDelete(name, preview(name, "remove"), {
    title: `Remove ${name}?`,
    lead: [
      "Its documents go here at once, and from each sink at its next push. It cannot be undone.",
      declared && " The configuration file still declares the source, so a crawl can bring it back.",
    ],
    choices: { remove: "Remove" },
    irreversible: true,
    async submit() {
      await act("remove", { source: name });
      go("sources");
      toast(`${name} is removed.`);
    },
  });
}
