"""Which of a page's links are followed, where that depends on more than the page."""

from dataclasses import dataclass, field
from datetime import date

from asynccrawl.model import Reason
from asynccrawl.sources.visitor import Context
from asynccrawl.sources.website import traps
from asynccrawl.sources.website.parsed import Parsed
from asynccrawl.sources.website.series import Series, Streaks
from asynccrawl.store import graph
from asynccrawl.store.outcomes import Children, Edge, NodeRow, Outlinks


@dataclass
class Following:
    context: Context
    _streaks: Streaks = field(default_factory=Streaks)

    async def revised(self, node: NodeRow, page: Parsed, links: Outlinks) -> Outlinks:
        own, *others = links.children
        if own.edge is Edge.LINK and page.series:
            return links.replace(children=[*await self._cut(node, page.series, own), *others])
        if own.edge is Edge.MENTION and node.checked:
            # A wiki says nofollow for days after an edit, and that does not unlink the pages that it led to.
            followed = await self.context.store.read(graph.link_keys, node.id, Edge.LINK)
            new = own.only(key for key in own.urls if key not in followed)
            return links.replace(children=[new, page.links.only(followed), *others])
        return links

    async def _cut(self, node: NodeRow, series: Series, links: Children) -> list[Children]:
        """Turn the steps of an endless series into mentions."""
        steps = traps.beyond_the_calendar(node.key, series.steps, date.today()) if series.is_dated else []
        why = "a calendar without an end"
        if self._streaks.is_barren(series):
            # A streak depends on the order of visits, which is no ground for losing a stored document.
            stored = {key for key, each in (await self.context.recall(series.steps)).items() if each.mime_type}
            steps, why = (
                [*steps, *(each for each in series.steps if each not in stored)],
                "pages like it have stopped changing",
            )
        if not (cut := links.only(steps)).urls:
            return [links]
        return [links.only(key for key in links.urls if key not in cut.urls), cut.mentioned(Reason.TRAP, why)]
