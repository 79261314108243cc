"""Trimming pages to their site's template as they are parsed: to the stored one or, on a first crawl, to a guess.

That only spares most pages from being written twice. What is stored in the end is decided by learning.py.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Self

from asynccrawl.extraction.template.census import Sample, ballot, sections
from asynccrawl.extraction.template.outline import Outline, frame_of, indexes, numbers
from asynccrawl.extraction.template.trimming import Trim
from asynccrawl.sources.visitor import Context, Runner
from asynccrawl.sources.website.retrim import trim_again
from asynccrawl.sources.website.settings import Website
from asynccrawl.store import template as stored
from asynccrawl.store.outcomes import NodeRow, Outcome
from asynccrawl.store.template import Entry

_NOTHING = Trim()
_RECOUNTS = frozenset(4**power for power in range(10))
_MARGIN = 2.2  # all of 8, or 23 of 32: the first pages of a folder are often more alike than the rest
_MOST_SAMPLES = 500  # sections that a guess goes on counting


class Template:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.sections: dict[str, set[int]] = {}
        self._kept: defaultdict[str, set[int]] = defaultdict(set)
        self._overruled: set[int] = set()
        self.is_settled = False
        for each in entries:
            self.sections.setdefault(each.section, set()).add(each.mark)
            (self._overruled if each.overruled else self._kept[each.keeper]).add(each.mark)
            self.is_settled |= each.settled

    def shared(self, around: tuple[str, ...]) -> set[int]:
        return set().union(*[self.sections[each] for each in around if each in self.sections])

    def of(self, key: str) -> Trim:
        if self.sections.keys().isdisjoint(around := sections(key)):
            return _NOTHING
        return Trim(self.shared(around), self._overruled.union(self._kept.get(key, ())))


class Guess(Template):
    """The template as the pages so far suggest it. A section is counted again each time that it has grown fourfold."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        super().__init__(entries)
        self._known = dict(self.sections)
        self._samples: dict[str, Sample] = {}

    def add(self, key: str, outline: Outline) -> None:
        ballots = [ballot(key, outline.marks, outline.doubts)]
        for section in sections(key):
            # Put back last, so that the first is the one that has been idle for longest.
            sample = self._samples.pop(section) if section in self._samples else Sample(section)
            self._samples[section] = sample
            sample.add(ballots)
            if sample.seen / sample.fewest in _RECOUNTS:
                self.sections.pop(section, None)
                margin = _MARGIN if section.endswith("/") else 0
                if marks := {*sample.template(margin=margin), *self._known.get(section, ())}:
                    self.sections[section] = marks
        while len(self._samples) > _MOST_SAMPLES:
            del self._samples[next(iter(self._samples))]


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
        template = Template(entries := await context.store.read(stored.load, context.source.id) if is_on else [])
        return cls(template, Guess(entries) if is_on and not template.is_settled else None, settings, context.runner)

    def of(self, node: NodeRow) -> Trim:
        """A stored page is never trimmed to a guess, which could change it only to change it back."""
        return (self._guess if self._guess and not node.mime_type else self._template).of(node.key)

    async def count(self, node: NodeRow, outcome: Outcome) -> Outcome:
        """Let a new page improve the guess, which may also have changed while it was being parsed."""
        if not self._guess or node.mime_type or not (record := outcome.record) or not (outline := record.outline):
            return outcome
        self._guess.add(node.key, outline)
        shared = indexes(outline.marks, (template := self._guess.of(node.key)).shared)
        if shared == outline.shared or frame_of(numbers(outline.traits), shared) == outline.frame:
            return outcome
        job = [(record.body, record.canonical, outline, template)]
        return outcome.replace(record=(await self._runner.run(trim_again, job, deadline=self._deadline))[0])
