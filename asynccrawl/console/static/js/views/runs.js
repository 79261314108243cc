// A source's recent runs, and what each changed.

import { changesOf, documentList } from "../deletions.js";
import { ask } from "../dialog.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { badge, button, card } from "../parts.js";
import { ago, counted, label, number, sentence, span, withoutFlags } from "../words.js";

const MODES = { discover: "Discovery", extract: "Extraction", quick: "Quick crawl", only: "Refresh" };
const ENDS = {
  running: ["live", "Running"],
  complete: ["good", "Complete"],
  incomplete: [null, "Paused"],
  killed: ["warn", "Interrupted"],
  failed: ["bad", "Failed"],
};
const COUNTS = ["added", "updated", "deleted", "discovered", "unchanged", "failed", "skipped"];

export function runsCard(source) {
  const runs = source.runs.map((run) => runRow(source, run));
  return card("Recent runs", null, runs.length ? runs : h("p.body.muted", "None yet. Press Crawl to begin."));
}

function runRow(source, run) {
  const { id, mode, status, started, report } = run;
  const lists = { added: report.added, updated: report.updated, deleted: report.deleted };
  const see = ([kind, count]) =>
    count > 0 && button(`See the ${number(count)} ${kind}`, () => showChanges(source, run, kind), { style: ".small" });
  const present = COUNTS.filter((name) => report[name]);
  const counts = present.map((name) => h("span", { "data-count": name }, h("b", number(report[name])), ` ${name}`));
  const cause = ({ reason, detail, count }) =>
    h("li", h("span", withoutFlags(detail) || label(reason)), h("span.count", number(count)));
  return h(
    "details.run",
    { "data-key": id },
    h(
      "summary",
      icon("chevron"),
      h(
        "div",
        h("span.title", MODES[mode] ?? "Crawl"),
        h("span.muted", ` ${ago(started)}`),
        h("p.changes", counts.length ? counts : "Nothing read"),
      ),
      report.held.length ? badge("warn", "Deletions held") : badge(...ENDS[status]),
    ),
    h(
      "div.account",
      h("p", `Started ${new Date(started * 1000).toLocaleString()}, and ran for ${span(report.seconds)}.`),
      report.error && h("p.bad", sentence(report.error)),
      report.warnings.map((warning) => h("p", sentence(warning))),
      h("div.actions", Object.entries(lists).map(see)),
      report.failures.length > 0 && [h("h3", "Failed"), h("ul.lines", report.failures.map(cause))],
      report.skips.length > 0 && [h("h3", "Left out"), h("ul.lines", report.skips.map(cause))],
    ),
  );
}

function showChanges(source, run, kind) {
  const fetchPage = changesOf(run, kind);
  const first = fetchPage(0);
  // A run that was killed, or made by an older version, has left no whole record.
  const describe = (count) =>
    `${counted(count, "document")} ${kind}${count < run.report[kind] ? ", of those that are on record" : ""}`;
  ask({
    title: `What this run ${kind}`,
    lead: `It started ${new Date(run.started * 1000).toLocaleString()}.`,
    body: documentList(source.name, fetchPage, first, describe),
    ready: first,
  });
}
