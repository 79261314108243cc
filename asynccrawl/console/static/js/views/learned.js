// What the crawler has decided about a website by itself, and the way to overrule each decision.

import { act, call, follower, newest, version } from "../api.js";
import { h, patch } from "../dom.js";
import { badge, button, card, failure, loading, showMore, toast } from "../parts.js";
import { href } from "../routes.js";
import { number, readable } from "../words.js";

const BATCH = 50;

export function learnedTab(source) {
  const element = h("div.stack", loading());
  const latest = newest();
  let shown = BATCH;

  const load = () => latest(call("learned", { source }), show, (error) => patch(element, failure(error, load)));
  const follow = follower(load);

  async function keep(what) {
    await act("keep", { source, ...what });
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
        "Families of URLs that it stopped following",
        "Their pages stopped bringing new text or links, as those of filters, sort orders and tags do.",
        "None. A family is stopped when its pages bring no new text or links.",
        learned.families,
        (family) => familyRow(family, learned.kept_families.includes(family.name)),
      ),
    );
  }

  function familyRow({ name, fetched, unfetched, withheld, example }, isKept) {
    const counts = Object.entries({ fetched, "not fetched": unfetched, "not published": withheld })
      .filter(([, count]) => count)
      .map(([what, count]) => `${number(count)} ${what}`);
    const link = h("a", { href: href("pages", { source, at: example }) }, readable(example));
    return h(
      "li",
      { "data-key": name },
      h("div", h("span.code", readable(name)), h("p", counts.join(" · ")), h("p.clipped", "Such as ", link)),
      isKept
        ? badge("info", "Kept from the next crawl")
        : button("Keep", () => keep({ family: name }), { style: ".small", "aria-label": `Keep ${name}` }),
    );
  }

  return { element, draw: (now) => follow(version([now]), now.running) };
}
