// One page: what became of it, its paragraphs, its links both ways, and its metadata.

import { call, newest, sourceNamed } from "../api.js";
import { toggle } from "../curation.js";
import { h, patch } from "../dom.js";
import { button, empty, failure, isWeb, loading, options, outLink, outcomeBadge, showMore } from "../parts.js";
import { acceptStandIn, isDoubted, remedy } from "../remedies.js";
import { here, href } from "../routes.js";
import { isReturning } from "../scrolls.js";
import { ago, counted, label, number, readable, sentence, withoutFlags } from "../words.js";
import { facts, paragraphs } from "./document.js";
import { rendered } from "./markdown.js";

const BATCH = 100;
const ADVICE = {
  discovered: "It has been found, but not extracted. Press Extract to store its text.",
  pending: "It is in the queue. Resume the crawl, or wait for it.",
  excluded: "To bring it back, restore it or a page that links to it, and then extract.",
  depth: "Raise the depth in the source's settings to read it.",
  external: "To crawl its site, make that a source under External domains.",
  out_of_scope: "Widen the source's settings to read it.",
  failed: "See what links to it under Linked from. The next crawl tries it again.",
};

/** Broken links come first, and those that were crawled last. */
const concern = ({ state, reason }) => (state === "failed" ? 3 : reason === "external" ? 1 : reason ? 2 : 0);

/** `visit(change, how)` changes the route, which holds the page, its open part and its marked paragraph. */
export function createPageInfo(source, visit) {
  const element = h("section.info", { tabindex: -1, "aria-label": "Page info" });
  const latest = newest();
  const extents = new Map(); // how much was shown of each part of each page
  let [page, only, markdown, isRaw, drawn, reached] = [null, "", null, false, null, null];

  const openPart = ({ part } = here()) => (Object.hasOwn(parts(), part) ? part : "Paragraphs");
  const marked = () => page.document?.paragraphs.findIndex(({ id }) => id === here().paragraph) ?? -1;
  const place = () => `${openPart()} ${page.url}`;
  const extent = () => Math.max(extents.get(place()) ?? BATCH, marked() + BATCH / 2);

  const back = () => button("Pages", () => visit({ at: null }), { style: ".quiet.small.back", glyph: "back" });

  async function show(address) {
    const request = address ? call("page", { source, address }) : Promise.resolve(null);
    const onAnswer = (answer) => {
      if (answer?.url !== page?.url) [only, element.scrollTop, markdown] = ["", 0, null];
      else if (answer?.document?.content_hash !== page?.document?.content_hash) markdown = null;
      page = answer;
      draw();
    };
    drawn = location.hash;
    await latest(request, onAnswer, (error) =>
      patch(
        element,
        back(),
        failure(error, () => show(address)),
      ),
    );
    return page;
  }

  function draw() {
    drawn = location.hash;
    if (!page)
      return patch(
        element,
        empty(
          "page",
          "Choose a page",
          "See its paragraphs, what links to it, and why each of its links was or was not crawled.",
        ),
      );
    const part = openPart();
    const tab = ([name, [count]]) =>
      h(
        "button",
        { "aria-pressed": name === part, onclick: () => visit({ part: name }, { replace: true }) },
        name,
        count && h("span.count", count),
      );
    const body =
      page.state === "unseen"
        ? unseen()
        : [h("div.tabs", Object.entries(parts()).map(tab)), h("div.part", { "data-key": place() }, parts()[part][1]())];
    patch(element, top(), body);
    const match = element.querySelector(".paragraph[aria-current]");
    if (match && reached !== history.state && !isReturning()) match.scrollIntoView();
    if (match) reached = history.state;
  }

  function parts() {
    return {
      Paragraphs: [number(page.document?.paragraphs.length ?? 0), text],
      ...(page.document && { Markdown: [null, asMarkdown] }),
      Links: [number(page.links.length), links],
      "Linked from": [number(page.linked_from.length) + (page.more_linked_from ? "+" : ""), referrers],
      Details: [null, () => facts(page)],
    };
  }

  function top() {
    const { key, pattern, rules, depth, checked, document, detail } = page;
    const curate = (text, glyph) => button(text, () => toggle(source, pattern, rules), { glyph });
    const canExclude = key && !["external", "excluded"].includes(page.reason);
    const title = page.title || readable(key || page.url);
    const notes = [
      depth != null && `depth ${depth}`,
      checked && `${page.state === "failed" ? "tried" : "read"} ${ago(checked)}`,
      document && !document.permissions.public && "restricted",
    ];
    return h(
      "header",
      back(),
      h(
        "div.line",
        h("h2", title),
        rules.length ? curate("Restore", "undo") : canExclude && curate("Exclude", "ban"),
      ),
      (isWeb(page.url) || readable(page.url) !== title) && h("p", outLink(page.url)),
      h("p.notes", outcomeBadge(page), notes.filter(Boolean).join(" · ")),
      page.stale &&
        h("p.muted", `This is the text last read. The last crawl could not confirm it${detail ? `: ${withoutFlags(detail)}` : ""}.`),
      h(
        "div.actions",
        isDoubted(page) && button("Accept this answer", () => acceptStandIn(sourceNamed(source), page)),
        remedy(sourceNamed(source), page.reason === "noindex" ? "--ignore-noindex" : detail),
      ),
    );
  }

  function text() {
    if (page.document) return batched(page.document.paragraphs, (some) => paragraphs(some, marked()));
    if (page.state === "crawled") return empty("folder", "No text of its own", "What it leads to is under Links.");
    const advice = [page.detail && sentence(page.detail), ADVICE[page.reason] ?? ADVICE[page.state]];
    return empty(page.state === "failed" ? "alert" : "page", "No paragraphs", advice.filter(Boolean).join(" "));
  }

  function asMarkdown() {
    const { key, document } = page;
    if (markdown?.paragraphs !== extent()) {
      const asked = (markdown = { ...markdown, paragraphs: extent() });
      call("markdown", { source, address: key, paragraphs: extent() })
        .catch((error) => ({ error }))
        .then((answer) => Object.assign(asked, answer) === markdown && draw());
    }
    const redraw = (change) => () => {
      change();
      draw();
    };
    if (markdown.error) return failure(markdown.error, redraw(() => (markdown = null)));
    if (!markdown.events) return loading();
    const flip = redraw(() => (isRaw = !isRaw));
    return [
      h("div.actions.end", button(isRaw ? "Show it rendered" : "Show its source", flip, { style: ".small" })),
      isRaw ? h("pre.raw", markdown.text) : rendered(markdown.events),
      showMore(document.paragraphs.length, extent(), more),
    ];
  }

  function links() {
    if (!page.links.length)
      return empty(
        "globe",
        "No links",
        page.checked ? "Nothing on this page leads elsewhere." : "Its links are known once it has been read.",
      );
    const groups = Map.groupBy(page.links, (link) => link.reason ?? link.state);
    const choices = Object.fromEntries(
      [...groups].map(([outcome, some]) => [outcome, `${label(outcome)} (${number(some.length)})`]),
    );
    const onchange = ({ target }) => {
      only = target.value;
      draw();
    };
    const line = (link) =>
      h(
        "li",
        h("div", pageLink(link.url), link.reason !== "external" && link.detail && h("p", withoutFlags(link.detail))),
        outcomeBadge(link),
      );
    return [
      h("select", { "aria-label": "Links by outcome", onchange }, options({ "": "Any outcome", ...choices }, only)),
      batched(groups.get(only) ?? page.links.toSorted((a, b) => concern(b) - concern(a)), (some) =>
        h("ul.lines", some.map(line)),
      ),
    ];
  }

  function referrers() {
    if (!page.linked_from.length)
      return empty("globe", "Nothing links here", "It is where the crawl starts, or what linked to it is gone.");
    return batched(page.linked_from, (some) =>
      h(
        "ul.lines",
        some.map((url) => h("li", pageLink(url))),
      ),
    );
  }

  function unseen() {
    const similar = page.similar.length > 0 && [
      h("h3", counted(page.similar.length, "similar page")),
      h(
        "ul.lines",
        page.similar.map((url) => h("li", pageLink(url))),
      ),
    ];
    return h("div.part", empty("search", "The crawl never met this address", sentence(page.detail)), similar);
  }

  function more() {
    extents.set(place(), extent() + BATCH * 2);
    draw();
  }

  function batched(items, drawSome) {
    return [h("div", drawSome(items.slice(0, extent()))), showMore(items.length, extent(), more)];
  }

  /** Leads to what the crawl knows of an address, never to the address itself. */
  function pageLink(url) {
    const home = sourceNamed(source)?.url?.match(/^https?:\/\/[^/]+(?=\/)/)?.[0];
    const short = home && url.startsWith(`${home}/`) ? url.slice(home.length) : url;
    return h("a.address", { href: href("pages", { ...here(), view: null, paragraph: null, at: url }) }, readable(short));
  }

  draw();
  return { element, show, draw: () => drawn !== location.hash && draw() };
}
