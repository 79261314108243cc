// The domains that the websites link to.

import { call, follower, isCrawling, newest, version } from "../api.js";
import { h, patch } from "../dom.js";
import { button, empty, failure, heading, loading, outLink, showMore } from "../parts.js";
import { href } from "../routes.js";
import { addWebsite } from "../website.js";
import { counted } from "../words.js";

const BATCH = 100;

export function externalView() {
  const list = h("section.card", loading());
  const filter = h("input", {
    type: "search",
    placeholder: "Filter domains",
    "aria-label": "Filter domains",
    oninput: () => domains && draw(),
  });
  const latest = newest();
  let [domains, shown] = [null, BATCH];

  function load() {
    const onAnswer = (answer) => {
      domains = answer;
      draw();
    };
    return latest(call("external"), onAnswer, (error) => patch(list, failure(error, load)));
  }

  function row({ domain, urls, example, sources, crawled_as: source }) {
    const make = () => addWebsite(`${new URL(example).origin}/`);
    return h(
      "li.domain",
      { "data-key": domain },
      h("div", h("span.title", domain), h("p.clipped", outLink(example))),
      h("div.figures", h("span", counted(urls, "URL")), h("p.clipped", `from ${sources.join(", ")}`)),
      h(
        "div.actions",
        source
          ? h("a.button.quiet", { href: href("overview", { source }) }, "Open its source")
          : button("Make a source", make, { glyph: "plus", "aria-label": `Make a source of ${domain}` }),
      ),
    );
  }

  function draw() {
    const found = domains.filter(({ domain }) => domain.includes(filter.value.trim().toLowerCase()));
    const more = () => {
      shown += BATCH;
      draw();
    };
    if (found.length) patch(list, h("ul.rows", found.slice(0, shown).map(row)), showMore(found.length, shown, more));
    else if (domains.length) patch(list, empty("search", "No domain matches", "Try fewer letters."));
    else
      patch(
        list,
        empty(
          "globe",
          "No links to other sites yet",
          "Crawl a website, and the domains that it links to appear here.",
          button("Add a website", () => addWebsite(), { glyph: "plus" }),
        ),
      );
  }

  const follow = follower(load);
  const lead = "Linked from your websites, and never requested. Social media is left out.";
  return {
    title: "External domains",
    element: h("div.view", heading("External domains", lead, filter), list),
    draw: () => follow(version(), isCrawling()),
  };
}
