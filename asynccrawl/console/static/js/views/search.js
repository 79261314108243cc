// Search, as an application over this database would see it.

import { call, isCrawling, newest, state, version } from "../api.js";
import { h, patch } from "../dom.js";
import { icon } from "../icons.js";
import { button, empty, failure, heading, loading, notice, options, outLink } from "../parts.js";
import { go, here, href } from "../routes.js";
import { addWebsite } from "../website.js";
import { counted, sentence } from "../words.js";
import { trail } from "./document.js";
import { followTraining, trained, trainingRow, trainingVersion } from "./training.js";

const MODES = { "": "Best available", keywords: "Keywords only", vectors: "Meaning only" };
const RANKED_BY = { keywords: "keywords", vectors: "meaning", hybrid: "keywords and meaning" };
const READERS = { "": "Every document", yes: "Public only" };
const [BATCH, MOST] = [20, 200];

export function searchView() {
  const [results, training] = [h("div.results", { "aria-live": "polite" }), h("div.optional")];
  const select = (name, text, choices) => h("select", { name, "aria-label": text, onchange: submit }, choices);
  const form = h(
    "form.query",
    { role: "search", onsubmit: submit },
    h(
      "div.box",
      icon("search"),
      h("input", {
        name: "q",
        type: "search",
        "aria-label": "Query",
        placeholder: "Words, or a question",
        autocomplete: "off",
      }),
      h("button.button.primary", "Search"),
    ),
    h(
      "div.choices",
      select("source", "Source", []),
      select("mode", "Ranking", options(MODES)),
      select("public", "Permissions", options(READERS)),
    ),
  );
  const latestHits = newest();
  let asked, searched, lastVersion, lastActions;

  function submit(event) {
    event.preventDefault();
    asked = searched = null;
    go("search", Object.fromEntries(new FormData(form)));
    draw();
  }

  async function search() {
    const { q: query = "", source = null, mode = "auto", public: onlyPublic, hits } = here();
    const limit = Math.min(Math.max(parseInt(hits) || 0, BATCH), MOST);
    const before = searched;
    searched = JSON.stringify([query, source, mode, onlyPublic]);
    if (!query.trim()) return latestHits(Promise.resolve(), () => patch(results, invitation()));
    if (searched !== before)
      patch(results, loading("Searching… After a crawl, the first search takes longer, as it indexes what is new."));
    await latestHits(
      answer({ query, source, mode, limit, public: Boolean(onlyPublic) }),
      (shown) => patch(results, shown),
      (error) =>
        patch(
          results,
          failure(error, search),
        ),
    );
  }

  async function answer(question) {
    if (question.mode === "vectors" && !(await call("training")))
      return empty("search", "Meaning needs training", "Press Train below, or search by keywords.");
    const { hits, mode, fallback } = await call("search", question);
    return [
      fallback && notice("warn", "This search fell back to keywords", sentence(fallback)),
      found(hits, question.limit, mode),
    ];
  }

  function found(hits, limit, mode) {
    if (!hits.length)
      return empty(
        "search",
        "Nothing found",
        `Try other words, or fewer filters.${trained ? "" : " After training, search finds meaning as well as words."}`,
      );
    const hasMore = hits.length === limit && limit < MOST;
    return [
      h("p.muted", `${hits.length === limit ? "The best " : ""}${counted(hits.length, "paragraph")}, by ${RANKED_BY[mode]}`),
      h("ol.hits.card", hits.map(hit)),
      hasMore &&
        h(
          "div.more",
          button("Show more", () => go("search", { ...here(), view: null, hits: limit + BATCH }, { replace: true })),
        ),
    ];
  }

  function draw() {
    const isTraining = Boolean(state.jobs.train?.running);
    const names = state.sources.map(({ name }) => h("option", { value: name }, name));
    patch(form.source, options({ "": "Every source" }), names);
    const now = version() + trainingVersion();
    const isNew = location.hash !== asked;
    if (isNew) for (const control of form.elements) if (control.name) control.value = here()[control.name] ?? "";
    // Hits hold still while a crawl goes on, unless the user has just changed something.
    if (isNew || (now !== lastVersion && !isTraining && (!isCrawling() || state.actions !== lastActions))) {
      [asked, lastVersion, lastActions] = [location.hash, now, state.actions];
      search();
    }
    followTraining();
    const isWanted =
      state.sources.some((source) => source.documents) && (isTraining || trained === null || trained?.total > 0);
    if (!isWanted && training.contains(document.activeElement)) form.q.focus({ preventScroll: true });
    patch(training, isWanted && h("ul.rows.card", trainingRow()));
  }

  const element = h(
    "div.view.reading",
    heading("Search", "Try the questions that your readers will ask."),
    form,
    results,
    training,
  );
  return { title: "Search", element, draw, focus: () => form.q.focus() };
}

function invitation() {
  if (state.sources.some((source) => source.documents))
    return empty("search", "Ask something", "Each result is one paragraph, with a link to its place in the page.");
  if (state.sources.length)
    return empty(
      "search",
      "There is nothing to search yet",
      "Crawl or extract a source first.",
      h("a.button", { href: "#sources" }, "See the sources"),
    );
  return empty(
    "search",
    "There is nothing to search yet",
    "Crawl a website first.",
    button("Add a website", () => addWebsite(), { glyph: "plus" }),
  );
}

function hit({ title, headings, passage, link, url, source, document_id: id, paragraph_id: paragraph, page, sheet }) {
  const below = headings[0] && title.includes(headings[0]) ? headings.slice(1) : headings;
  const place = [...below, page && `page ${page}`, sheet].filter(Boolean);
  return h(
    "li",
    h("a.title", { href: href("pages", { source, at: id, paragraph }) }, title || url || "Untitled"),
    place.length > 0 && h("p.place", trail(place)),
    h(
      "p.passage",
      { dir: "auto" },
      passage.map(({ text, match }) => (match ? h("mark", text) : text)),
    ),
    h("p.clipped", link || url ? outLink(link ?? url) : source),
  );
}
