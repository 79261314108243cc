// Every source, with training and the sinks.

import { act, state } from "../api.js";
import { h, patch } from "../dom.js";
import { button, card, empty, heading } from "../parts.js";
import { href } from "../routes.js";
import { hasFailed, nextSteps, pagesRead, standingBadge } from "../standing.js";
import { addList, addWebsite } from "../website.js";
import { ago, counted, number, sentence } from "../words.js";
import { followTraining, trainingRow } from "./training.js";

export function sourcesView() {
  const element = h("div.view");
  const add = () => [
    button("Add a website", () => addWebsite(), { style: ".primary", glyph: "plus" }),
    button("Add a list of URLs", addList),
  ];

  function draw() {
    const { sources, unstarted } = state;
    if (!sources.length && !unstarted.length) {
      const advice =
        "Add a website, and its pages become clean paragraphs to read, search and push. Folders, databases and wikis are declared in asynccrawl.toml.";
      return patch(
        element,
        heading("Sources", `${state.database} is empty.`),
        h("section.card", empty("layers", "Start with a website", advice, add())),
      );
    }
    followTraining();
    const documents = sources.reduce((sum, source) => sum + source.documents, 0);
    patch(
      element,
      heading("Sources", `${counted(documents, "document")} from ${counted(sources.length, "source")}`, add()),
      h("section.card", h("ul.rows", sources.map(sourceRow), unstarted.map(unstartedRow))),
      h("div.columns", card("Search by meaning", null, h("ul.rows", trainingRow())), card("Sinks", null, sinks())),
    );
  }

  return { title: "Sources", element, draw };
}

function sourceRow(source) {
  const [run] = source.runs;
  const when =
    run?.status === "running"
      ? `${number(pagesRead(run.report))} visited, ${number(source.pending)} queued`
      : run && `last run ${ago(run.updated)}`;
  const whyEmpty = !source.documents && run?.report.warnings.at(-1);
  const trouble = source.running ? source.waiting : (hasFailed(run) && run.report.error) || whyEmpty;
  return h(
    "li.source",
    { "data-key": source.name },
    h(
      "div",
      h("a.title", { href: href("overview", { source: source.name }) }, source.name),
      h("p", [source.type, when].filter(Boolean).join(" · ")),
      trouble && h(hasFailed(run) ? "p.bad" : "p", sentence(trouble)),
    ),
    h(
      "div.figures",
      h("span", counted(source.documents, "document")),
      source.failed > 0 && h("p", `${number(source.failed)} failed`),
    ),
    h("div.standing", standingBadge(source)),
    h("div.actions", nextSteps(source, "")[0]),
  );
}

function unstartedRow({ name, type }) {
  return h(
    "li.source",
    h("div", h("span.title", name), h("p", `${type} · declared in the configuration file`)),
    h("div.figures"),
    h("div.standing", standingBadge({ runs: [] })),
    h(
      "div.actions",
      button("Crawl", () => act("crawl", { source: name }), { glyph: "play" }),
    ),
  );
}

function sinks() {
  if (state.sinks.length) return h("ul.rows", state.sinks.map(sinkRow));
  return h(
    "p.body.muted",
    "To deliver documents to a folder or an index, add a ",
    h("code", "[sinks.NAME]"),
    " table to asynccrawl.toml and restart the console.",
  );
}

function sinkRow({ name, behind, updated }) {
  const { running, progress, result, error } = state.jobs[`push ${name}`] ?? {};
  const problem = error ?? result?.error;
  const lag = behind ? `${counted(behind, "change")} to push` : updated ? "Up to date" : "Nothing to push";
  return h(
    "li",
    h(
      "div",
      h("span.title", name),
      h(
        "p",
        running
          ? `Pushing: ${counted(progress ?? 0, "change")} so far`
          : `${lag} · ${updated ? `pushed ${ago(updated)}` : "never pushed"}`,
      ),
      result && updated && !problem && h("p", `${number(result.sent)} sent, ${number(result.deleted)} deleted`),
      result?.withheld > 0 &&
        h(
          "p",
          `${counted(result.withheld, "restricted document")} left out, as this sink does not enforce permissions`,
        ),
      result?.rejected.length > 0 &&
        h(
          "p.bad",
          `${counted(result.rejected.length, "document")} rejected, such as ${result.rejected[0].url}: ${result.rejected[0].reason}`,
        ),
      problem && h("p.bad", `${sentence(problem)} Nothing is lost: push again once that is put right.`),
    ),
    running
      ? button("Stop", () => act("stop", { job: `push ${name}` }), { "aria-label": `Stop pushing to ${name}` })
      : button("Push", () => act("push", { sink: name }), { "aria-label": `Push to ${name}` }),
  );
}
