"""Judging what a fetched variant has yielded: text, or links, that the source did not have."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from asynccrawl.extraction.sniffing import HTML
from asynccrawl.model import Reason, State
from asynccrawl.sources.website.families import Address
from asynccrawl.sources.website.novelty import Comparison
from asynccrawl.sources.website.texts import Corpus, Text, WordIndex
from asynccrawl.store import documents, families, graph, template
from asynccrawl.store.database import Connection
from asynccrawl.store.families import Member, Neighbour, Standing
from asynccrawl.store.outcomes import WAITING, Edge, Generation, NodeRow

POOR = 4
"""A family is poor after this many barren pages in a row."""
_MOST_LINKED = 300
_LONGEST_LINKED = 100_000  # characters: more is an index, which is slow to compare and seldom needed
_MOST_REMEMBERED = 50_000
_SIBLINGS, _SIBLINGS_OF_A_SELECTION = 16, 256
_LEAST_CAPACITY, _OVERHEAD = 8_000_000, 2_000  # characters, and what a text counts for besides its own
_UNJUDGED = (Standing.SENT, Standing.TRUSTED)
_READ = (State.CRAWLED, State.DISCOVERED)
_AN_ANSWER = (Reason.NOINDEX, Reason.SOFT_404, Reason.REDIRECT, Reason.LOGIN)


class Judgement(NamedTuple):
    standing: Standing
    has_yielded: bool | None
    """None if the page says nothing about its family, as when it timed out."""
    twin: str | None = None
    """The key of a page with the very same text."""


class Surroundings(NamedTuple):
    """All that a page is compared with: see `Comparison`."""

    relatives: tuple[Neighbour, ...]
    linked: int
    """How many of them, from the first, it links to."""
    has_base: bool
    is_narrowed: bool


class Texts:
    """The relatives lately compared with, and their index. The pages of a menu are relatives of every other."""

    def __init__(self) -> None:
        self._cached: dict[str, Text] = {}
        self._index = WordIndex()
        self._size, self._capacity = 0, _LEAST_CAPACITY

    def of(self, db: Connection, pages: Sequence[Neighbour]) -> Corpus:
        """Start afresh when full. There is room for any comparison twice over, or each would read them all again."""
        self._capacity = max(self._capacity, 2 * sum(each.size + _OVERHEAD for each in pages))
        if self._size > self._capacity:
            self._cached, self._index, self._size = {}, WordIndex(), 0
        for page in pages:
            if page.digest not in self._cached:
                self._cached[page.digest] = _text_of(db, page)
                self._size += page.size + _OVERHEAD
        return Corpus([self._cached[each.digest] for each in pages], self._index)


@dataclass
class Judge:
    """For one round."""

    db: Connection
    generation: Generation
    horizon: int
    texts: Texts
    repeats: set[int]
    """Hashes of the comparisons that found nothing new. The last round makes most of them again."""
    _credited: set[int] = field(default_factory=set)
    _neighbours: dict[int, Neighbour] = field(default_factory=dict)

    def forget(self, node: int) -> None:
        """Its standing has changed."""
        self._neighbours.pop(node, None)

    def forget_all(self) -> None:
        self._neighbours.clear()

    def _look_up(self, nodes: set[int]) -> list[Neighbour]:
        """In the order of their keys. Variants mostly have the same links, so each is read once."""
        known = self._neighbours
        if len(known) > _MOST_REMEMBERED:
            known.clear()
        if unknown := nodes.difference(known):
            known.update((each.node, each) for each in families.neighbours(self.db, self.generation, unknown))
        return sorted(filter(None, map(known.get, nodes)), key=attrgetter("key"))

    def judge(self, member: Member) -> Judgement:
        db, address = self.db, Address.of(member.key)
        edges = graph.edges_of(db, [member.node], f"edge != {Edge.MENTION:d}")
        links = self._look_up({member.node}.union(*(each for _, _, each in edges)))
        links.remove(page := next(each for each in links if each.node == member.node))
        leads_on = self._finds_pages(address, links)
        if not page.digest:
            if member.gone or member.reason in _AN_ANSWER or leads_on:
                return Judgement(Standing.OPEN, leads_on)
            # With no text to go by, only what is plainly a variant counts against its family.
            is_barren = links and (address.is_selection or self._is_narrowed(address, member, self._broader(address)))
            return Judgement(Standing.OPEN, False if is_barren else None)
        if twin := families.twin(db, self.generation, member.node):
            return Judgement(Standing.OPEN, leads_on, twin)
        around = self._surroundings(address, member, page, links)
        if (case := hash((member.key, page.digest, around))) in self.repeats:
            return Judgement(Standing.WITHHELD, leads_on)
        if not (comparison := self._compare(address, page, around)).is_new():
            if len(self.repeats) < _MOST_REMEMBERED:
                self.repeats.add(case)
            return Judgement(Standing.WITHHELD, leads_on)
        # Whatever a listing says about its entries, it also says in its first order.
        is_reordered = address.is_sorted and comparison.is_listing and not comparison.is_no_filter
        # An entry such as /price-of-gold is spelt like a filter.
        is_early = member.standing in _UNJUDGED and any(
            address.leads_to_another(each) or (each.path_shape and not each.is_paged) for each in _unread(links)
        )
        return Judgement(Standing.LISTING if is_early else Standing.KEPT, leads_on or not is_reordered)

    def _finds_pages(self, address: Address, links: list[Neighbour]) -> bool:
        """Whether it is the first to link to a page that was worth reading, or to one that looks it."""
        new = [each for each in links if each.node > self.horizon and each.born == self.generation.id]
        new = [each for each in new if each.node not in self._credited]
        self._credited.update(each.node for each in new)
        if any(each.digest or each.state == State.DISCOVERED for each in new if each.standing is None):
            return True
        pages = filter(address.leads_to_another, _unread(new))
        if not (names := {(each.family(), each.family(wide=True)) for each in pages}):
            return False
        known = families.by_name(self.db, self.generation.source, {name for pair in names for name in pair})
        return any(all(name not in known or known[name].dry < POOR for name in pair) for pair in names)

    def _broader(self, address: Address) -> list[NodeRow]:
        return list(graph.recall(self.db, self.generation.source, address.broader()).values())

    def _is_narrowed(self, address: Address, member: Member, broader: list[NodeRow]) -> bool:
        origins = (Address.of(each.key) for each in self._look_up({member.origin or 0}))
        return any(each.state in _READ for each in broader) or any(map(address.is_about, origins))

    def _surroundings(self, address: Address, member: Member, page: Neighbour, links: list[Neighbour]) -> Surroundings:
        db, source, broader = self.db, self.generation.source, self._broader(address)
        bases = graph.recall(db, source, address.bases()).values()
        has_base = any(each.mime_type == HTML and each.key != member.key for each in bases)
        is_narrowed = self._is_narrowed(address, member, broader)
        most = _SIBLINGS_OF_A_SELECTION if address.is_selection or is_narrowed else _SIBLINGS

        def covers(other: Neighbour) -> bool:
            """A plain path must not give way to its own filtered variant."""
            return _can_cover(other) and not other.key.startswith(member.key + "?")

        linked = [each for each in links if covers(each) and each.size <= _LONGEST_LINKED][:_MOST_LINKED]
        kin = {member.origin or 0, *(each.id for each in (*bases, *broader))}
        kin.update(families.siblings(db, source, address.stem, most))
        kin -= {page.node, *(each.node for each in linked)}
        others = filter(covers, self._look_up(kin))
        return Surroundings((*linked, *others), len(linked), has_base, is_narrowed)

    def _compare(self, address: Address, page: Neighbour, around: Surroundings) -> Comparison:
        relatives, linked, has_base, is_narrowed = around
        corpus = self.texts.of(self.db, relatives)
        return Comparison(address, _text_of(self.db, page), corpus, corpus.texts[:linked], has_base, is_narrowed)


def _text_of(db: Connection, page: Neighbour) -> Text:
    document = documents.load_whole(db, page.node)
    assert document
    return Text(document, template.left_out(db, page.node))


def _unread(links: list[Neighbour]) -> Iterator[Address]:
    """Yield the links that are yet to be judged."""
    return (Address.of(each.key) for each in links if each.queue == WAITING or each.standing in _UNJUDGED)


def _can_cover(page: Neighbour) -> bool:
    """Only a document that stays published can be the reason for withholding another."""
    return bool(page.digest) and page.standing in (None, Standing.KEPT, Standing.LISTING)
