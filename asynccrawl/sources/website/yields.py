"""Judging what a fetched variant has yielded: text, or links, that the source did not have."""

from dataclasses import dataclass, field
from typing import NamedTuple

from asynccrawl.model import Reason, State
from asynccrawl.sources.website.families import Address
from asynccrawl.sources.website.novelty import Comparison, Text
from asynccrawl.store import documents, families, graph
from asynccrawl.store.database import Connection
from asynccrawl.store.families import Member, Neighbour, Standing
from asynccrawl.store.outcomes import WAITING, Edge, Generation

POOR = 4
"""A family is poor after this many barren pages in a row."""
_MOST_LINKED = 300
_SIBLINGS, _SIBLINGS_OF_A_SELECTION = 16, 256
_CHARACTERS_CACHED = 4_000_000
_CAN_COVER = (None, Standing.KEPT, Standing.LISTING)
_AN_ANSWER = (Reason.NOINDEX, Reason.SOFT_404, Reason.REDIRECT, Reason.LOGIN)


class Judgement(NamedTuple):
    standing: Standing
    has_yielded: bool | None
    """None if the page says nothing about its family, as when it timed out."""
    is_copy: bool = False


class Texts:
    """The documents lately compared. The pages of a menu are relatives of every other."""

    def __init__(self) -> None:
        self._cached: dict[str, Text] = {}
        self._size = 0

    def of(self, db: Connection, page: Neighbour) -> Text:
        if not (text := self._cached.pop(page.digest, None)):
            document = documents.load(db, page.node)
            assert document
            text = Text(document)
            self._size += len(text.plain) + 500
        self._cached[page.digest] = text
        while self._size > _CHARACTERS_CACHED:
            self._size -= len(self._cached.pop(next(iter(self._cached))).plain) + 500
        return text


@dataclass
class Judge:
    """For one round."""

    db: Connection
    generation: Generation
    horizon: int
    texts: Texts
    _credited: set[int] = field(default_factory=set)

    def judge(self, member: Member) -> Judgement:
        db, address = self.db, Address.of(member.key)
        edges = graph.edges_of(db, [member.node], f"edge != {Edge.MENTION:d}")
        around = families.neighbours(db, self.generation, {member.node}.union(*(each for _, _, each in edges)))
        page = next(each for each in around if each.node == member.node)
        around.remove(page)
        leads_on = self._finds_pages(address, around)
        if not page.digest:
            if member.gone or member.reason in _AN_ANSWER or leads_on:
                return Judgement(Standing.OPEN, leads_on)
            # It was read but not extracted, or not read at all.
            is_barren = address.is_selection or len(address.choices) > 1
            return Judgement(Standing.OPEN, False if is_barren and around else None)
        if families.has_twin(db, self.generation, member.node):
            return Judgement(Standing.OPEN, leads_on, is_copy=True)
        comparison = self._compare(address, page, around, member.origin)
        if not comparison.is_new():
            return Judgement(Standing.WITHHELD, leads_on)
        may_list = (address.is_paged or address.is_selection) and member.standing != Standing.LISTING
        is_early = may_list and any(each.queue == WAITING and each.state == State.PENDING for each in around)
        # Whatever a listing says about its entries, it also says in its first order.
        is_reordered = address.is_sorted and comparison.is_listing
        return Judgement(Standing.LISTING if is_early else Standing.KEPT, leads_on or not is_reordered)

    def _finds_pages(self, address: Address, links: list[Neighbour]) -> bool:
        """Whether it is the first to link to a page that was worth reading, or that looks it."""
        is_new = lambda link: link.node > self.horizon and link.born == self.generation.id  # noqa: E731
        new = [link for link in links if is_new(link) and link.node not in self._credited]
        self._credited.update(link.node for link in new)
        if any(link.digest or link.state == State.DISCOVERED for link in new if link.standing is None):
            return True
        targets = (Address.of(link.key) for link in new if link.queue == WAITING)
        names = [(each.family(), each.family(wide=True)) for each in targets if _leads_elsewhere(address, each)]
        known = families.by_name(self.db, self.generation.source, {name for pair in names for name in pair})
        return any(all(name not in known or known[name].dry < POOR for name in pair) for pair in names)

    def _compare(self, address: Address, page: Neighbour, links: list[Neighbour], origin: int | None) -> Comparison:
        db, source, broader = self.db, self.generation.source, address.broader()
        bases = graph.recall(db, source, [*address.bases(), *broader])
        is_narrowed = any(bases[key].mime_type for key in broader if key in bases) or any(
            each.mime_type and address.is_about(Address.of(each.key)) for each in graph.by_id(db, [origin or 0])
        )
        most = _SIBLINGS_OF_A_SELECTION if address.is_selection or is_narrowed else _SIBLINGS
        others = {each.id for each in bases.values()} | {
            origin or 0,
            *families.siblings(db, source, address.stem, most),
        }
        linked = [each for each in links if each.digest and each.standing in _CAN_COVER][:_MOST_LINKED]
        others -= {page.node, *(each.node for each in linked)}
        kin = (each for each in families.neighbours(db, self.generation, others) if each.digest)
        texts = [self.texts.of(db, each) for each in linked]
        relatives = texts + [self.texts.of(db, each) for each in kin if each.standing in _CAN_COVER]
        return Comparison(address, self.texts.of(db, page), relatives, texts, is_narrowed=is_narrowed)


def _leads_elsewhere(page: Address, link: Address) -> bool:
    """Whether a link looks like a page in its own right, and not like one more variant."""
    if link.is_selection or link.is_paged or not link.terms:
        return False
    if link.stem != page.stem:
        return not (page.choices and set(page.choices) <= set(link.terms))
    ours, theirs = ({name for name, _ in each.terms} for each in (page, link))
    return not (ours <= theirs or theirs <= ours) and set(page.choices).isdisjoint(link.terms)
