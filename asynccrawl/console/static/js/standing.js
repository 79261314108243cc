// How a source stands, and the buttons that move it on.

import { act } from "./api.js";
import { askToDelete, preview } from "./deletions.js";
import { h } from "./dom.js";
import { badge, button } from "./parts.js";
import { counted, number } from "./words.js";

const DOING = { discover: "Discovering", extract: "Extracting" };
const RESUMABLE = ["discover", "extract", "quick"];
const OF_CHOSEN_PAGES = ["extract", "only", "offline"];

export const isPaused = (source) => !source.running && ["incomplete", "killed"].includes(source.runs[0]?.status);

/** The run whose held deletions still wait for the user, if any. */
export function heldBy(source) {
  const run = source.runs.find(({ held, mode }) => held || !OF_CHOSEN_PAGES.includes(mode));
  return run?.held ? run : null;
}

/** A run that held deletions counts as failed, but nothing went wrong. */
export const hasFailed = (run) => run?.status === "failed" && !run.report.held.length;

/** Whether the last whole crawl stopped early, whatever has run since. */
export const isPartial = ({ unfinished, runs }) =>
  Boolean(unfinished) && !runs.find(({ mode }) => !OF_CHOSEN_PAGES.includes(mode))?.report.held.length;

export const pagesRead = (report) => report.added + report.updated + report.unchanged + report.discovered;

/** Returns a tone and a few words. */
export function standing(source) {
  const [run] = source.runs;
  if (source.waiting) return ["warn", "Waiting"];
  if (source.running) return ["live", (run?.status === "running" && DOING[run.mode]) || "Crawling"];
  if (!run) return [null, "Not crawled yet"];
  if (isPaused(source)) return ["warn", run.status === "killed" ? "Interrupted" : "Paused"];
  if (hasFailed(run)) return ["bad", "Failed"];
  if (heldBy(source)) return ["bad", "Needs review"];
  if (isPartial(source)) return ["warn", "Partly crawled"];
  if (source.discovered) return ["info", "Ready to extract"];
  return source.documents ? ["good", "Complete"] : ["warn", "No documents"];
}

export const standingBadge = (source) => badge(...standing(source));

/** Settings that are new, from the form or the file, may delete. Returns false if the user then says no. */
export async function start({ name: source, has_new_settings: isNew, settings: before }, action, more = {}) {
  const submit = () => act("crawl", { source, action, ...more });
  const { settings = {} } = more;
  if (!isNew && !Object.keys(settings).length) return submit();
  const fetchPage = preview(source, "crawl", { settings });
  const first = fetchPage(0);
  const unknown = [
    before.ignore_noindex && settings.ignore_noindex === false && "marked noindex",
    before.keep_families.some((each) => settings.keep_families?.includes(each) === false) &&
      "that only repeat others, in a family that is no longer kept",
  ].filter(Boolean);
  if (!(await first).count && !unknown.length) return submit();
  return askToDelete(source, fetchPage, {
    first,
    title: "Delete what the new settings leave out?",
    lead: [
      "The crawl deletes what they exclude, and what only that leads to.",
      unknown.map((which) => ` It also deletes the pages ${which}. Only the crawl can tell which those are.`),
    ],
    describe: (count) => `By their URLs, this deletes ${counted(count, "document")}${count ? ":" : "."}`,
    choices: { apply: "Crawl and delete" },
    irreversible: true,
    submit,
  });
}

/** The first is what most likely comes next. It stays one element as it changes, so that it keeps the focus. */
export function nextSteps(source, style = ".primary") {
  const crawl = (text, action, look) => button(text, () => start(source, action), look);
  const extract = (look) => source.discovered > 0 && crawl(`Extract ${number(source.discovered)}`, "extract", look);
  if (source.ours) return [button("Pause", () => act("pause", { source: source.name }), { glyph: "pause" })];
  if (source.running) return [h("span.muted", "Running in another program")];
  if (isPaused(source) || (isPartial(source) && !hasFailed(source.runs[0]))) {
    const mode = isPaused(source) ? source.runs[0].mode : source.unfinished;
    return [
      crawl("Resume", RESUMABLE.includes(mode) ? mode : "crawl", { style, glyph: "play" }),
      mode !== "extract" && extract(),
    ];
  }
  if (source.discovered) return [extract({ style, glyph: "play" }), crawl("Crawl again", "crawl")];
  return [crawl(source.runs.length ? "Crawl again" : "Crawl", "crawl", { style, glyph: "refresh" })];
}
