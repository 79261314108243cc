// Markdown, built from a parser's events. Only these elements can come of it, and no image is ever loaded.

import { h } from "../dom.js";
import { isWeb } from "../parts.js";

const TAGS = {
  Paragraph: "p",
  BlockQuote: "blockquote",
  CodeBlock: "pre",
  Item: "li",
  Table: "table",
  TableHead: "tr.head",
  TableRow: "tr",
  TableCell: "td",
  Emphasis: "em",
  Strong: "strong",
  Strikethrough: "del",
};

/** An event or a tag is a name, or an object with one entry. */
const named = (value) => (typeof value === "string" ? [value] : Object.entries(value)[0]);

export function rendered(events) {
  const open = [h("div.markdown", { dir: "auto" })];
  for (const [event, value] of events.map(named)) {
    if (event === "Start") open.push(open.at(-1).appendChild(container(...named(value))));
    else if (event === "End") open.pop();
    else open.at(-1).append(leaf(event, value));
  }
  return open[0];
}

function container(tag, facts) {
  if (tag === "Heading") return h(`h${Math.min(Number(facts.level[1]) + 2, 6)}`); // beneath the console's own
  if (tag === "List") return facts === null ? h("ul") : h("ol", { start: facts });
  if (tag !== "Link" && tag !== "Image") return h(TAGS[tag] ?? "span");
  const look = tag === "Image" ? ".image" : "";
  const href = facts.dest_url;
  return isWeb(href) ? h(`a${look}`, { href, target: "_blank", rel: "noopener noreferrer" }) : h(`span${look}`);
}

function leaf(event, value) {
  if (event === "Code") return h("code", value);
  if (event === "TaskListMarker") return value ? "☑ " : "☐ ";
  if (event === "Rule") return h("hr");
  return event === "HardBreak" ? h("br") : (value ?? "\n");
}
