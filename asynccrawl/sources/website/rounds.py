"""Fetching the URLs that may be variants in rounds, the most promising families first.

Such URLs wait until nothing else is pending. A round then judges those that the round before sent, puts new arrivals
in their families, and sends the next few. It is one transaction, and reads only the store at a moment when no visit
is under way, so neither timing nor a kill can change what is learned.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2s
from typing import NamedTuple

from asynccrawl.model import Failure, Reason, State
from asynccrawl.sources.patterns import Patterns
from asynccrawl.sources.visitor import Round
from asynccrawl.sources.website.families import PATIENCE_WITH_COMBINATIONS, PATIENCE_WITH_PAGING, Address
from asynccrawl.sources.website.site import Site
from asynccrawl.sources.website.yields import POOR, Judge, Judgement, Texts
from asynccrawl.store import families, graph
from asynccrawl.store.commit import commit
from asynccrawl.store.database import Connection
from asynccrawl.store.families import Family, Member, Standing
from asynccrawl.store.outcomes import RECORDINGS, Edge, Generation, NodeRow, Outcome
from asynccrawl.store.tally import Tally

_SAMPLE = 16
_MOST_SENT = 2000
_MOST_PATIENCE = 1000
_PATIENCE_PER_YIELD = 4
_PROVEN = 64  # kept pages, after which only a sample of a family is compared
_WIDE = 20  # pages of one folder with the same variants
_COMBINATIONS = 1000  # the rank of such families: the last
_IDLE = 48
_PORTION = 50_000
_HAS_OWN_TEXT = (Standing.KEPT, Standing.LISTING)


class Referrer(NamedTuple):
    """A page that links to an arrival. The least is the best."""

    is_unlisted: bool
    is_barren: bool
    depth: int
    key: str
    node: int


_UNKNOWN = Referrer(True, False, 0, "", 0)


class Prospects(NamedTuple):
    rank: int
    patience: int


class Rounds:
    """For one run."""

    def __init__(self, site: Site, kept: Sequence[str], queue: Callable[[str], str]) -> None:
        self.queue, self.texts, self.has_rules = queue, Texts(), bool(kept)
        self.repeats: set[int] = set()
        self._kept = Patterns(kept, site)
        self._site, self._names = site, {each.strip() for each in kept}

    def overrules(self, family: str, key: str) -> bool:
        return family in self._names or self._kept.match(key, self._site.origin + key)

    def next(
        self, db: Connection, generation: Generation, screen: Callable[[NodeRow], Outcome | None], tally: Tally
    ) -> Round:
        return _Round(self, db, generation, screen, tally, families.begin_round(db, generation)).play()


@dataclass
class _Round:
    rounds: Rounds
    db: Connection
    generation: Generation
    screen: Callable[[NodeRow], Outcome | None]
    tally: Tally
    horizon: int
    _judged: set[int] = field(default_factory=set)
    _barren: dict[int, Member] = field(default_factory=dict)
    _pooled: set[int] = field(default_factory=set)
    """Those of the barren that are combinations."""
    _published: list[int] = field(default_factory=list)
    _has_sent: bool = False

    def __post_init__(self) -> None:
        self._judge = Judge(self.db, self.generation, self.horizon, self.rounds.texts, self.rounds.repeats)

    def play(self) -> Round:
        db, generation = self.db, self.generation
        has_kept = self._judge_all()
        self._unpool()
        while arrivals := families.arrivals(db, generation.source, _PORTION):
            self._receive(sorted(arrivals, key=lambda node: (_hash(node.key), node.key)))
        if not (self._has_sent or generation.targeted or self._send_best()):
            self._review(is_current=not (self.horizon or has_kept))
            if not self._send_best():
                self._stop_the_rest()
        return Round(self._has_sent, self._published)

    def _review(self, *, is_current: bool) -> None:
        """Now that all has been read, come to the judgements that the next generation would."""
        db, source = self.db, self.generation.source
        if not families.reconsider(db, source, Standing.LISTING) and is_current:
            return
        self._judge_all()
        # This ends, because only a newly kept page can change another's standing, and to be kept is final.
        while families.reconsider_unpublished(db, self.generation) and self._judge_all():
            pass

    def _judge_all(self) -> bool:
        """Return whether any page was kept."""
        db, judge, has_kept = self.db, self._judge, False
        while members := families.due(db, self.generation, _PORTION):
            judge.forget_all()
            known = families.by_id(db, {each.family for each in members})
            doubted = {each.node for each in members if each.standing in (Standing.OPEN, Standing.WITHHELD)}
            listed = families.in_sitemaps(db, self.generation.source, doubted) if doubted else set()
            kept, trusted, lapsed = [], [], set()
            for member in members:
                family = known[member.family]
                if member.standing == Standing.TRUSTED and member.state == State.CRAWLED and family.id not in lapsed:
                    trusted.append(member.node)
                    self._count(member, family, Judgement(Standing.KEPT, True))
                    continue
                is_exempt = member.node in listed or self.rounds.overrules(family.name, member.key)
                judgement = Judgement(Standing.OPEN, None) if is_exempt else judge.judge(member)
                families.rule(db, [member.node], judgement.standing)  # at once, since it may cover the next
                judge.forget(member.node)
                self._count(member, family, judgement)
                has_kept |= judgement.standing in _HAS_OWN_TEXT
                if is_exempt or judgement.standing in _HAS_OWN_TEXT:
                    kept.append(member.node)
                elif judgement.has_yielded is not None:
                    lapsed.add(family.id)
            families.rule(db, trusted, Standing.KEPT)
            families.save(db, known.values())
            self._published += (published := families.publish(db, self.generation, kept))
            self.tally.counts.update(added=len(published), skipped=-len(published))
        return has_kept

    def _count(self, member: Member, family: Family, judgement: Judgement) -> None:
        self._judged.add(member.node)
        if member.standing == Standing.LISTING:
            return
        is_first = member.standing in (Standing.SENT, Standing.TRUSTED)
        family.tried += is_first
        family.kept += judgement.standing in _HAS_OWN_TEXT
        if judgement.has_yielded:
            family.yielded, family.dry = family.yielded + 1, 0
        elif judgement.has_yielded is not None:
            self._barren[member.node] = member
            if family.rank == _COMBINATIONS:
                self._pooled.add(member.node)
            family.barren += is_first
            # A parameter that has never changed its page is soon given up.
            is_idle = not family.yielded and judgement.twin == member.key.partition("?")[0]
            family.dry += is_first * (max(family.patience // _IDLE, 1) if is_idle else 1)

    def _unpool(self) -> None:
        """A combination that a fruitful page turns out to link to deserves a family of its own."""
        db, generation = self.db, self.generation
        if self.horizon and any(each.rank == _COMBINATIONS for each in families.with_waiting(db, generation.source)):
            links = families.links_since(db, generation, self.horizon, self._judged)
            targets = set().union(*(each for node, _, _, _, each in links if node not in self._barren))
            families.unpool(db, generation, targets, _COMBINATIONS)

    def _receive(self, nodes: list[NodeRow]) -> None:
        db, generation = self.db, self.generation
        refused = [(node, outcome) for node in nodes if (outcome := self.screen(node))]
        commit(db, generation, refused, self.tally)
        families.forget(db, (node.id for node, _ in refused))
        arrivals = {node.id: node for node in nodes}
        for node, _ in refused:
            del arrivals[node.id]
        addresses = {node.id: Address.of(node.key) for node in arrivals.values()}
        referrers = self._referrers(set(arrivals))
        plain_files = [each for each in addresses.values() if each.format and not each.terms]
        pages = graph.recall(db, generation.source, [key for each in plain_files for key in each.bases()[1:]])
        lone_files = {each.key for each in plain_files if pages.keys().isdisjoint(each.bases()[1:])}
        free = [
            (node.id, node.key)
            for node in arrivals.values()
            if generation.targeted
            or not (node.depth and referrers.get(node.id, _UNKNOWN).is_unlisted)
            or node.key in lone_files
            or self.rounds.queue(node.key) == RECORDINGS
        ]
        self._send(free, None)
        for node_id, _ in free:
            del addresses[node_id]
        for node_id in families.wait_again(db, addresses):
            del addresses[node_id]
        self._enrol(addresses, referrers)

    def _referrers(self, arrivals: set[int]) -> dict[int, Referrer]:
        best: dict[int, Referrer] = {}
        for node, key, depth, edge, targets in families.links_since(
            self.db, self.generation, self.horizon, self._judged
        ):
            if found := arrivals.intersection(targets):
                referrer = Referrer(edge != Edge.CHILD, node in self._barren, depth, key, node)
                for target in found:
                    if target not in best or referrer < best[target]:
                        best[target] = referrer
        return best

    def _enrol(self, addresses: dict[int, Address], referrers: dict[int, Referrer]) -> None:
        db, source = self.db, self.generation.source
        prospects = {node: self._prospects(each, referrers.get(node, _UNKNOWN)) for node, each in addresses.items()}
        names = {
            node: (name(), name(wide=True))
            for node, each in addresses.items()
            for name in [each.combinations if prospects[node].rank == _COMBINATIONS else each.family]
        }
        known = families.by_name(db, source, {name for pair in names.values() for name in pair})
        # Earlier rounds count too, since a blog without a sitemap gives its posts a few at a time.
        breadth = families.breadths(db, source, {wide for _, wide in names.values()})
        breadth.update(wide for narrow, wide in set(names.values()) if narrow not in known)
        groups = defaultdict(list)
        for node, (narrow, wide) in names.items():
            groups[wide if narrow not in known and (wide in known or breadth[wide] >= _WIDE) else narrow].append(node)
        rows = []
        for name, nodes in groups.items():
            if not (family := known.get(name)):
                family = known[name] = families.add(db, source, name, names[nodes[0]][1], *prospects[nodes[0]])
            elif not self.horizon:  # the site has grown since the family was judged
                family.dry = min(family.dry, _patience(family) - min(len(nodes), _SAMPLE))
            family.waiting, family.patience = 1, max(family.patience, *(prospects[node].patience for node in nodes))
            for node, turn in zip(nodes, _turns([addresses[node] for node in nodes]), strict=True):
                referrer = referrers.get(node, _UNKNOWN)
                origin = self._barren[referrer.node].origin if referrer.is_barren else referrer.node
                rows.append((node, family.id, addresses[node].stem, turn, origin))
        families.enrol(db, source, rows)
        families.save(db, known.values())

    def _prospects(self, address: Address, referrer: Referrer) -> Prospects:
        """A list that a fruitful page starts is read far. Variants of barren variants share one short trial."""
        before = Address.of(referrer.key) if address.is_paged else None
        is_next_page = before is not None and address.follows(before)
        if not referrer.is_barren:
            return Prospects(address.rank, PATIENCE_WITH_PAGING if is_next_page else address.patience)
        goes_on = is_next_page and before and before.is_paged and referrer.node not in self._pooled
        if goes_on or not (address.is_view or len(address.choices) > 1):
            return Prospects(address.rank, address.patience)
        return Prospects(_COMBINATIONS, PATIENCE_WITH_COMBINATIONS)

    def _send_best(self) -> bool:
        db, generation = self.db, self.generation
        hopeful = [each for each in families.with_waiting(db, generation.source) if self._allowance(each) > 0]
        hopeful.sort(key=lambda family: (_tier(family), family.name))
        sent, tier = 0, None
        for family in hopeful:
            if sent >= _MOST_SENT or (sent and _tier(family) != tier):
                break
            nodes = families.next_in_turn(db, generation, family.id, allowance := self._allowance(family))
            is_proven = family.kept >= max(_PROVEN, 0.9 * family.tried)
            self._send(nodes[:_SAMPLE], Standing.SENT)
            self._send(nodes[_SAMPLE:], Standing.TRUSTED if is_proven else Standing.SENT)
            family.waiting = len(nodes) == allowance
            families.save(db, [family])
            sent, tier = sent + len(nodes), _tier(family)
        return bool(sent) or self._send_overruled()

    def _allowance(self, family: Family) -> int:
        """How many to send. It doubles from round to round, so that a poor family shows itself early."""
        if (left := _patience(family) - family.dry) <= 0:
            return 0
        unanswered = max(family.tried - family.yielded - family.barren, 0)
        return min(left + unanswered, max(_SAMPLE, family.tried), _MOST_SENT)

    def _send_overruled(self) -> bool:
        if self.rounds.has_rules:
            for family in families.with_waiting(self.db, self.generation.source):
                waiting = families.next_in_turn(self.db, self.generation, family.id, -1)
                self._send([each for each in waiting if self.rounds.overrules(family.name, each[1])], Standing.SENT)
        return self._has_sent

    def _send(self, nodes: list[tuple[int, str]], standing: Standing | None) -> None:
        if nodes:
            families.send(self.db, nodes, self.rounds.queue, standing)
            self._has_sent = True

    def _stop_the_rest(self) -> None:
        barren = families.with_waiting(self.db, self.generation.source)
        for family in barren:
            detail = (
                f"its family has stopped bringing anything new; to fetch it, use {families.overruling(family.name)}"
            )
            count, example = families.stop(self.db, self.generation, family.id, detail)
            if count:
                self.tally.explain(Failure(Reason.TRAP, detail, count, example))
            family.waiting = 0
        families.save(self.db, barren)
        for name, count, example in families.count_withheld(self.db, self.generation):
            self.tally.explain(Failure(Reason.DUPLICATE, families.why_withheld(name), count, example))


def _patience(family: Family) -> int:
    return min(family.patience + _PATIENCE_PER_YIELD * family.yielded, _MOST_PATIENCE)


def _tier(family: Family) -> tuple[bool, int]:
    return family.dry >= POOR or family.rank == _COMBINATIONS, family.rank


def _turns(addresses: list[Address]) -> list[int]:
    """Order a family so that its first few have every page and value between them, as far as they can."""
    traits = [(each.stem, *each.terms) for each in addresses]
    shared = set(traits[0]).intersection(*traits)
    seen: Counter[object] = Counter()
    turns = []
    for address, own in zip(addresses, traits, strict=True):
        turns.append(sum(seen[each] for each in own if each not in shared) << 32 | _hash(address.key))
        seen.update(own)
    return turns


def _hash(key: str) -> int:
    return int.from_bytes(blake2s(key.encode(errors="replace"), digest_size=4).digest())
