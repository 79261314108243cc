"""Why a URL gave a document or did not, what links to it, and what became of each link on it."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

from msgspec.structs import asdict

from asynccrawl.errors import UsageError
from asynccrawl.inspection.addresses import key_in, node_in, owners_of, source_named
from asynccrawl.model import Reason, State, Value
from asynccrawl.sources.patterns import exclusions_of
from asynccrawl.sources.website.site import site_of
from asynccrawl.store import graph, lookups, sources
from asynccrawl.store.database import Connection
from asynccrawl.store.lookups import NodeStatus, statuses
from asynccrawl.store.outcomes import ROOT
from asynccrawl.store.sources import StoredSource


class Link(Value, frozen=True):
    url: str
    """Or the id of a node that has no URL."""
    state: State
    reason: Reason | None
    detail: str | None


class Explanation(Value, frozen=True, kw_only=True):
    """The fields of a `NodeStatus`, and the node's place in the graph."""

    url: str
    state: State | Literal["unseen"]
    reason: Reason | None = None
    detail: str | None = None
    source: str | None = None
    key: str | None = None
    kind: str | None = None
    depth: int | None = None
    title: str | None = None
    document: str | None = None
    stale: bool = False
    checked: float | None = None
    linked_from: tuple[str, ...] = ()
    more_linked_from: bool = False
    """The limit cut `linked_from` short."""
    links: tuple[Link, ...] = ()
    also_in: tuple[str, ...] = ()
    """The other sources that have met it."""
    similar: tuple[str, ...] = ()
    """For a URL never seen: known ones that may have been meant."""


def why(db: Connection, address: str, source: str | None = None, limit: int | None = 1000) -> Explanation:
    """`address` is a URL in any spelling, a path, a node's id or a document's. `limit` bounds `linked_from`."""
    if not (address := address.strip()):
        raise UsageError("name a URL, or a node's id")
    candidates = sources.all_sources(db) if source is None else [source_named(db, source)]
    met = {node: each for each in candidates if (node := node_in(db, each, address)) is not None}
    if not met:
        return _unseen(db, address, candidates)
    node, outcome = min(statuses(db, met).items(), key=lambda pair: _remoteness(pair[1]))
    root = node_in(db, met[node], ROOT) if site_of(met[node]) else None  # a website's is bookkeeping, not a page
    linking = list(islice(lookups.linking_to(db, node, {node, root}), None if limit is None else limit + 1))
    targets = dict.fromkeys(target for _, _, targets in graph.edges_of(db, [node]) for target in targets)
    around = statuses(db, [*linking, *targets])
    return Explanation(
        **asdict(outcome.replace(url=_name(outcome))),
        source=met[node].name,
        linked_from=tuple(filter(None, (_name(around[each]) for each in linking[:limit]))),
        more_linked_from=limit is not None and len(linking) > limit,
        links=tuple(Link(_name(to), to.state, to.reason, to.detail) for to in map(around.__getitem__, targets)),
        also_in=tuple(each.name for other, each in met.items() if other != node),
    )


def _name(outcome: NodeStatus) -> str:
    return outcome.url or outcome.key


def _remoteness(outcome: NodeStatus) -> tuple[bool, ...]:
    """Of several sources, the one that came nearest to reading a URL has most to say."""
    return not outcome.document, outcome.reason is Reason.EXTERNAL, outcome.reason is Reason.OUT_OF_SCOPE


def _unseen(db: Connection, address: str, candidates: Sequence[StoredSource]) -> Explanation:
    if not (websites := owners_of(db, candidates, address)):
        names = ", ".join(each.name for each in candidates[:10]) or "there are none"
        return Explanation(url=address, state="unseen", detail=f"it is in none of the sources ({names})")
    source = websites[0]
    key = key_in(source, address) or ""
    unseen = Explanation(url=address, state="unseen", source=source.name, similar=_similar(db, source, key))
    if source.type == "urls":
        return unseen.replace(detail="it is not in the list, and a list's links are not followed")
    if exclusions_of(source).match(key, address):
        return unseen.replace(reason=Reason.EXCLUDED, detail="nothing links to it, and an exclusion matches it")
    return unseen.replace(detail="; ".join(["no page or sitemap that was read links to it", *_gaps(db, source)]))


def _gaps(db: Connection, source: StoredSource) -> Iterator[str]:
    """Yield the ways in which the crawl left places unread that might have led there."""
    if pending := graph.pending(db, source.id).total():
        yield f"the crawl is unfinished, with {pending:,} queued"
    if (depth := source.settings.get("depth")) is not None:
        yield f"the depth limit is {depth}"
    if source.settings.get("follow_links") is False:
        yield "following links is off"
    if source.settings.get("sitemaps") is False:
        yield "sitemaps are off"
    if source.settings.get("include"):
        yield "only what the include rules match is read"


def _similar(db: Connection, source: StoredSource, key: str) -> tuple[str, ...]:
    path = key.partition("#")[0].partition("?")[0]
    stem = path.removesuffix(".html").removesuffix("/index").rstrip("/")
    variants = [
        each + ending for each in {stem, stem.lower()} for ending in ("", "/", ".html", "/index.html") if each + ending
    ]
    return lookups.urls_like(db, source, variants, path)
