"""Learning a website's template from the outlines of all its stored pages."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, starmap
from typing import NamedTuple

from asynccrawl.extraction.template.census import Ballot, ballot, census, sections
from asynccrawl.extraction.template.outline import Outline, frame_of, indexes, numbers
from asynccrawl.extraction.template.trimming import text_of
from asynccrawl.sources.website.template import Template
from asynccrawl.store import template as stored
from asynccrawl.store.database import Connection
from asynccrawl.store.records import unpack_whole
from asynccrawl.store.template import Entry

_PORTION = 1000
_NOBODY = 0, ""  # keeps a stray, and what no published document has


class Learned(NamedTuple):
    entries: list[Entry]
    outdated: list[int]
    """The nodes whose documents have to be trimmed again."""


def learn(db: Connection, source: int, keep_text: Sequence[str], *, settled: bool, is_on: bool) -> Learned:
    """The result depends on the stored pages and on what earlier whole crawls settled, and on nothing else."""
    before = [each for each in stored.load(db, source) if each.settled]
    shared = census(_folders(db, source), Template(before).sections) if is_on else {}
    found = [(section, mark) for section, marks in sorted(shared.items()) for mark in sorted(marks)]
    survey = _Survey([Entry(*each, "", "", 0, False, settled) for each in found], before)
    for prefix in _outermost({*shared, *(sections(key)[-1] for key in stored.trimmed(db, source))}):
        for row in stored.outlines(db, source, prefix):
            survey.add(*row)
    keepers, framing = survey.keepers(), survey.framing()
    texts = _texts(db, {mark: keepers[mark][0] for mark in framing if mark in keepers})
    kept_once = {mark for section, mark in found if shared[section][mark]}
    keepers = {mark: keeper for mark, keeper in keepers.items() if mark in kept_once}
    wanted = [_plain(each) for each in keep_text]
    overruled = {mark for mark, text in texts.items() if any(each in _plain(text) for each in wanted)}
    outdated, pages = [], Counter[int]()
    for (frame, dropped, is_published), nodes in survey.groups.items():
        for node in nodes:
            due = tuple(mark for mark in frame if mark not in overruled and keepers.get(mark, _NOBODY)[0] != node)
            pages.update(set(due) if is_published else ())
            if due != dropped:
                outdated.append(node)
    entries = [
        Entry(
            section, mark, keepers.get(mark, _NOBODY)[1], texts.get(mark, ""), pages[mark], mark in overruled, settled
        )
        for section, mark in found
    ]
    return Learned(entries, sorted(outdated))


def _folders(db: Connection, source: int) -> Iterator[tuple[tuple[str, ...], list[Ballot]]]:
    for around, rows in groupby(stored.ballots(db, source), lambda row: sections(row[0])):
        while ballots := list(starmap(ballot, islice(rows, _PORTION))):
            yield around, ballots


def _outermost(prefixes: set[str]) -> list[str]:
    kept: list[str] = []
    for prefix in sorted(prefixes):
        if not (kept and prefix.startswith(kept[-1])):
            kept.append(prefix)
    return kept


class _Survey:
    """Finds what each page would lose to a template, and the shallowest page that has each of its blocks."""

    def __init__(self, entries: list[Entry], before: list[Entry]) -> None:
        self._template = Template(entries)
        self._incumbents = {(each.keeper, each.mark) for each in before}
        self._keys = {each.keeper for each in before}
        self._best: dict[tuple[tuple[int, ...], str], tuple[int, int, str, int]] = {}
        self._shared: tuple[tuple[str, ...], set[int]] = (), set()
        self.groups: defaultdict[tuple[tuple[int, ...], tuple[int, ...], bool], list[int]] = defaultdict(list)
        """Nodes, by the marks of their frames, those now dropped, and whether they are published."""

    def add(self, node: int, key: str, depth: int, is_published: bool, outline: Outline) -> None:
        if (around := sections(key)) != self._shared[0]:
            self._shared = around, self._template.shared(around)
        if not ((shared := indexes(outline.marks, self._shared[1])) or outline.dropped):
            return
        at = numbers(outline.marks).__getitem__
        if is_published:
            group, rank = (tuple(map(at, shared)), key if key in self._keys else ""), (depth, len(key), key, node)
            self._best[group] = min(rank, self._best.get(group, rank))
        frame = outline.frame if shared == outline.shared else frame_of(numbers(outline.traits), shared)
        if frame or outline.dropped:
            self.groups[tuple(map(at, frame)), tuple(map(at, outline.dropped)), is_published].append(node)

    def keepers(self) -> dict[int, tuple[int, str]]:
        """The node and key of each mark's. Among pages of one depth, the one that has been keeping it goes on."""
        ranks: dict[int, tuple[int, bool, int, str, int]] = {}
        for (marks, _), (depth, length, key, node) in self._best.items():
            for mark in marks:
                rank = depth, (key, mark) not in self._incumbents, length, key, node
                ranks[mark] = min(rank, ranks.get(mark, rank))
        return {mark: (node, key) for mark, (*_, key, node) in ranks.items()}

    def framing(self) -> set[int]:
        return {mark for frame, _, _ in self.groups for mark in frame}


def _texts(db: Connection, keepers: dict[int, int]) -> dict[int, str]:
    by_node = defaultdict(list)
    for mark, node in keepers.items():
        by_node[node].append(mark)
    texts: dict[int, str] = {}
    for node, marks in by_node.items():
        (page,) = stored.pages(db, [node])
        whole = unpack_whole(page.body, page.outline)
        texts |= {mark: text_of(whole, page.outline, mark) for mark in marks}
    return texts


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
