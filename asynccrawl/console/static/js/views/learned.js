// What the crawler has decided about a website by itself, and the way to overrule each decision.

import { act, call, follower, newest, version } from "../api.js";
import { h, patch } from "../dom.js";
import { badge, button, card, failure, loading, showMore, toast } from "../parts.js";
import { href } from "../routes.js";
import { counted, number, readable } from "../words.js";

const BATCH = 50;

export function learnedTab(source) {
  const element = h("div.stack", loading());
  const latest = newest();
  let shown = BATCH;

  const onError = (error) => patch(element, failure(error, load));
  const load = () => latest(call("learned", { source }), show, onError);
  const follow = follower(load);

  async function overrule(how, what) {
    await act(how, { source, ...what });
    toast("Saved. It takes effect with the next crawl.");
  }

  function show(learned) {
    const section = (title, lead, none, items, row) => {
      const more = () => {
        shown += BATCH;
        show(learned);
      };
      return card(
        title,
        items.length > 0 && h("span.count", number(items.length)),
        h("p.body.muted", items.length ? lead : none),
        items.length > 0 && h("ul.rows.ruled", items.slice(0, shown).map(row)),
        showMore(items.length, shown, more),
      );
    };
    patch(
      element,
      section(
        "Template text that it drops",
        "Many pages repeat it, so it is kept on one of them and left out of the rest.",
        "None. Text counts as the template when many pages repeat it.",
        learned.template,
        (each) => templateRow(each, learned.kept_text),
      ),
      section(
        "Families of URLs that it stopped following",
        "Their pages stopped bringing new text or links, as those of filters, sort orders and tags do.",
        "None. A family is stopped when its pages bring no new text or links.",
        learned.families,
        (family) => familyRow(family, learned.kept_families.includes(family.name)),
      ),
    );
  }

  function templateRow({ text, pages, kept_on: keeper, overruled }, kept) {
    const isOurs = kept.includes(text);
    const isKept = isOurs || kept.some((part) => text.includes(part));
    const link = keeper && h("a", { href: href("pages", { source, at: keeper }) }, readable(keeper));
    const change = (words, undo) => button(words, () => overrule("keep_text", { text, undo }), { style: ".small" });
    return h(
      "li.wrapping",
      h(
        "div",
        h("div.excerpt", { dir: "auto", title: text }, text),
        !overruled && h("p.clipped", `Left out of ${counted(pages, "page")}`, link && ", and kept on ", link),
      ),
      h(
        "div.actions",
        isKept && badge("info", overruled ? "Kept everywhere" : "Kept from the next crawl"),
        !isKept && overruled && badge("info", "Kept until the next crawl"),
        isOurs ? change("Drop again", true) : !isKept && change("Keep everywhere", false),
      ),
    );
  }

  function familyRow({ name, fetched, unfetched, withheld, example }, isKept) {
    const counts = Object.entries({ fetched, "not fetched": unfetched, "not published": withheld })
      .filter(([, count]) => count)
      .map(([what, count]) => `${number(count)} ${what}`);
    const link = h("a", { href: href("pages", { source, at: example }) }, readable(example));
    return h(
      "li.wrapping",
      { "data-key": name },
      h("div", h("span.code", readable(name)), h("p", counts.join(" · ")), h("p.clipped", "Such as ", link)),
      isKept
        ? badge("info", "Kept from the next crawl")
        : button("Keep", () => overrule("keep_family", { family: name }), { style: ".small", "aria-label": `Keep ${name}` }),
    );
  }

  return { element, draw: (now) => follow(version([now]), now.running) };
}
