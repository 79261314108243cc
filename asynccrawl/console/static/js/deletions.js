// Lists of documents, and the question that comes before any of them is deleted.

import { call } from "./api.js";
import { ask } from "./dialog.js";
import { h, patch } from "./dom.js";
import { badge, showMore } from "./parts.js";
import { href } from "./routes.js";
import { counted, label, readable } from "./words.js";

/** Both of these return a function from an offset to { count, listed }. */
export const preview = (source, action, more) => (offset) => call("preview", { source, action, offset, ...more });
export const changesOf = (run, kind) => (offset) => call("changes", { run: run.id, kind, offset });

/** `first` is a promise of the first page, and `describe(count)` says what the list is. */
export function documentList(source, fetchPage, first, describe) {
  const element = h("div.documents", h("p.muted", { role: "status" }, "Counting…"));
  const line = ({ id, url, reason }) =>
    h(
      "li",
      h("a.address", { href: href("pages", { source, at: url ?? id }) }, readable(url ?? id)),
      reason && reason !== "deleted" && badge(null, label(reason)),
    );

  function draw({ count, listed }) {
    async function more() {
      const page = await fetchPage(listed.length);
      draw({ count: page.count, listed: [...listed, ...page.listed] });
    }
    patch(
      element,
      h("p", { role: "status" }, h("strong", describe(count))),
      count > 0 && h("div.bounded", h("ul.lines", listed.map(line)), showMore(count, listed.length, more)),
    );
  }

  first.then(draw, () => patch(element));
  return element;
}

/** Like `ask`, but it first shows how many documents go, and which. */
export function askToDelete(source, fetchPage, { first = fetchPage(0), body, describe = willDelete, ...question }) {
  const list = documentList(source, fetchPage, first, describe);
  return ask({ danger: true, ready: first, body: [list, body], ...question });
}

const willDelete = (count) => (count ? `This deletes ${counted(count, "document")}:` : "This deletes no document.");
