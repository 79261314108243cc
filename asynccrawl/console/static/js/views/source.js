// What the tabs of one source share.

import { sourceNamed } from "../api.js";
import { h, patch } from "../dom.js";
import { heading, outLink } from "../parts.js";
import { here, href } from "../routes.js";
import { nextSteps, standingBadge } from "../standing.js";
import { number } from "../words.js";
import { exclusionsTab } from "./exclusions.js";
import { learnedTab } from "./learned.js";
import { overviewTab } from "./overview.js";
import { pagesTab } from "./pages.js";

export const TABS = new Map([
  ["overview", ["Overview", overviewTab]],
  ["pages", ["Pages", pagesTab]],
  ["exclusions", ["Exclusions", exclusionsTab]],
  ["learned", ["Learned", learnedTab]],
]);

export function sourceView({ source: name }) {
  const [top, body] = [h("div"), h("div.tab")];
  const tabs = new Map();
  let shown;

  function draw() {
    const [source, { view }] = [sourceNamed(name), here()];
    const link = ([each, [text]]) =>
      (each !== "learned" || ["website", "urls"].includes(source.type)) &&
      h(
        "a",
        { href: href(each, { source: name }), "aria-current": each === view ? "page" : null },
        text,
        each === "exclusions" && source.exclusions.length > 0 && h("span.count", number(source.exclusions.length)),
      );
    patch(
      top,
      heading(
        [h("span", name), standingBadge(source)],
        source.url ? outLink(source.url) : source.type,
        nextSteps(source),
      ),
      h("nav.tabs", { "aria-label": "Source" }, [...TABS].map(link)),
    );
    if (!tabs.has(view)) tabs.set(view, TABS.get(view)[1](name));
    if (view !== shown) body.replaceChildren(tabs.get(view).element);
    shown = view;
    tabs.get(view).draw(source);
  }

  return { title: name, element: h("div.view.wide", top, body), draw };
}
