// A document's paragraphs, as they were extracted, and its metadata.

import { h } from "../dom.js";
import { counted } from "../words.js";

// Code fences and tables keep their Markdown, which is what readers get, and are only set in a fixed width.
const FIXED_WIDTH = /(^(`{3,}).*\n[^]*?^\2$|(?:^\|.*\|$\n?)+)/gm;

/** `marked` is the index of the one that a search found, if any. */
export function paragraphs(list, marked) {
  return list.map((paragraph, index) => {
    const { headings, page, sheet, start, text } = paragraph;
    const place = [
      page && `page ${page}`,
      sheet,
      start != null && new Date(start * 1000).toISOString().slice(11, 19),
      counted(text.length, "character"),
    ];
    return h(
      "article.paragraph",
      { "aria-current": index === marked ? "location" : null },
      h(
        "header",
        h("span.ordinal", index + 1),
        h("h3", headings.length ? trail(headings) : h("span.step", "No heading")),
        h("span.muted", place.filter(Boolean).join(" · ")),
      ),
      blocks(text),
    );
  });
}

export function trail(headings) {
  return headings.map((heading, index) => [index > 0 && h("span.step", " › "), h("bdi", heading)]);
}

function blocks(text) {
  const prose = (part) =>
    part.split("\n\n").map((block) => block.trim() && h("p", { dir: "auto" }, block.replace(/^\n|\n$/g, "")));
  const found = [];
  let end = 0;
  for (const match of text.matchAll(FIXED_WIDTH)) {
    found.push(prose(text.slice(end, match.index)), h("pre", match[0].trimEnd()));
    end = match.index + match[0].length;
  }
  return [...found, prose(text.slice(end))];
}

export function facts({ key, kind, depth, checked, also_in: others, document }) {
  const crawl = {
    Key: key,
    Kind: kind,
    Depth: depth,
    Read: checked && new Date(checked * 1000).toLocaleString(),
    "Also in": others.join(", "),
  };
  if (!document) return section("In the crawl", crawl);
  const { id, mime_type: type, language, content_hash: hash, metadata, permissions } = document;
  return [
    section("Metadata", { Type: type, Language: language }, metadata),
    section("Permissions", readers(permissions)),
    section("In the crawl", { ...crawl, "Document id": id, "Content hash": hash }),
  ];
}

function readers({ public: isPublic, sets }) {
  const denied = sets.flatMap((set) => set.deny).join(", ");
  if (isPublic) return { Readers: "Anyone", Except: denied };
  if (!sets.length) return { Readers: "Nobody, as its audience is unknown. Give the source public or an allow list." };
  const allowed = sets.map(({ allow }, index) =>
    h("div", index > 0 && "and ", allow.length ? `one of ${allow.join(", ")}` : "nobody"),
  );
  return { Readers: h("div", allowed), Except: denied };
}

function section(title, ...tables) {
  const show = (value) => (typeof value === "string" || value instanceof Node ? value : JSON.stringify(value));
  const entries = tables.flatMap(Object.entries).filter(([, value]) => value != null && value !== "");
  return [
    h("h3", title),
    h(
      "dl.facts",
      entries.map(([name, value]) => [h("dt", name), h("dd", show(value))]),
    ),
  ];
}
