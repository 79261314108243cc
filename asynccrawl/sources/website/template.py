"""Trimming pages to their site's template as they are parsed: to the stored one or, on a first crawl, to a guess.

That only spares most pages from being written twice. What is stored in the end is decided by learning.py.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Self

from asynccrawl.extraction.template.census import Census, sections
from asynccrawl.extraction.template.outline import indexes
from asynccrawl.extraction.template.trimming import Trim
from asynccrawl.sources.visitor import Context, Runner
from asynccrawl.sources.website.retrim import trim_again
from asynccrawl.sources.website.settings import Website
from asynccrawl.store import template as stored
from asynccrawl.store.outcomes import NodeRow, Outcome
from asynccrawl.store.template import Entry

_ALL_COUNTED, _THEN_ONE_IN = 64, 8  # pages of a folder, while guessing


class Template:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._shared: defaultdict[str, set[int]] = defaultdict(set)
        self._kept: defaultdict[str, set[int]] = defaultdict(set)
        self._overruled: set[int] = set()
        self.is_settled = False
        for each in entries:
            self._shared[each.section].add(each.mark)
            (self._overruled if each.overruled else self._kept[each.keeper]).add(each.mark)
            self.is_settled |= each.settled

    def shared(self, key: str) -> set[int]:
        return set().union(*(self._shared.get(section, ()) for section in sections(key)))

    def of(self, key: str) -> Trim:
        if not self._shared:
            return Trim()
        return Trim(self.shared(key), self._overruled.union(self._kept.get(key, ())))


class Guess:
    """The template as the pages so far suggest it. It depends on their order."""

    def __init__(self) -> None:
        self._census = Census()
        self._shared: dict[str, set[int]] = {}  # by innermost section
        self._seen: Counter[str] = Counter()

    def of(self, key: str) -> set[int]:
        for section in reversed(sections(key)):
            if section in self._shared:
                return self._shared[section]
        return set()

    def add(self, key: str, marks: bytes) -> None:
        around = sections(key)
        self._seen[around[-1]] = seen = self._seen[around[-1]] + 1
        if seen <= _ALL_COUNTED or not seen % _THEN_ONE_IN:
            counted = self._census.add(key, marks)
            shared = {mark for mark in counted if any(self._census.is_shared(each, mark) for each in around)}
            if (guess := self.of(key) - counted | shared) or around[-1] in self._shared:
                self._shared[around[0]] = {mark for mark in guess if self._census.is_shared(around[0], mark)}
                self._shared[around[-1]] = guess


def learns(settings: Website) -> bool:
    """With `content`, the user has said what the body is."""
    return settings.template and not settings.extraction.content


class Trimmer:
    """Trims the pages of one run as they are parsed."""

    def __init__(self, template: Template, guess: Guess | None, settings: Website, runner: Runner) -> None:
        self._template, self._runner, self._deadline = template, runner, settings.extraction_timeout
        self._guess = guess

    @classmethod
    async def open(cls, settings: Website, context: Context) -> Self:
        """Transforms are given whole pages, since they should not run again whenever the template changes."""
        is_on = learns(settings) and not settings.transforms
        template = Template(await context.store.read(stored.load, context.source.id) if is_on else ())
        return cls(template, Guess() if is_on and not template.is_settled else None, settings, context.runner)

    def of(self, node: NodeRow) -> Trim:
        """A stored page is never trimmed to a guess, which could change it only to change it back."""
        template = self._template.of(node.key)
        if not self._guess or node.mime_type:
            return template
        return Trim((*self._guess.of(node.key), *template.shared), template.spared)

    async def count(self, node: NodeRow, outcome: Outcome) -> Outcome:
        """Let a new page improve the guess, which may also have changed while it was being parsed."""
        if not self._guess or node.mime_type or not (record := outcome.record) or not (outline := record.outline):
            return outcome
        self._guess.add(node.key, outline.marks)
        if indexes(outline.own_marks, (template := self.of(node)).shared) == outline.shared:
            return outcome
        job = [(record.body, record.canonical, outline, template)]
        return outcome.replace(record=(await self._runner.run(trim_again, job, deadline=self._deadline))[0])
