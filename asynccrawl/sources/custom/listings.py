"""Checking a listing that the user's code returned, and turning it into children."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

import msgspec

from asynccrawl.errors import NodeError
from asynccrawl.model import Listing, Node, Reason
from asynccrawl.net.secrets import redact
from asynccrawl.sources.calls import wrong_type
from asynccrawl.store.outcomes import ROOT, Children, Edge

decode_node = msgspec.json.Decoder(Node).decode
_UNFIT_FOR_AN_ID = re.compile("[\0\ud800-\udfff]")
_SECRET_IN_URL = re.compile(r"[?&][\w.-]+=\[secret\]|:\[secret\]@")
_LEAST_SECRET = 12  # a shorter password may just as well be an ordinary word of a URL


def checked(role: str, listing: object) -> Listing:
    if not isinstance(listing, Listing):
        raise wrong_type(role, listing, "a Listing")
    for values, kind, what in ((listing.nodes, Node, "nodes"), (listing.deleted, str, "deleted ids")):
        if not isinstance(values, list | tuple):
            raise wrong_type(role, values, f"a list as its {what}")
        for value in values:
            if not isinstance(value, kind):
                raise wrong_type(role, value, f"a {kind.__name__} among its {what}")
    for value in (listing.next_cursor, listing.checkpoint):
        if not isinstance(value, str | None):
            raise wrong_type(role, value, "a string as its cursor or checkpoint")
    for node in listing.nodes:
        if not isinstance(node.parent, str | None):
            raise wrong_type(role, node.parent, "an id as a node's parent")
    ids = [*listing.deleted, *(node.id for node in listing.nodes)]
    if ROOT in ids:
        raise NodeError(Reason.SOURCE_ERROR, f"{role} returned an empty id, which is the root's")
    if _UNFIT_FOR_AN_ID.search("".join([*ids, *(node.parent or ROOT for node in listing.nodes)])):
        raise NodeError(Reason.SOURCE_ERROR, f"{role} returned an id with a NUL or half a character in it")
    return listing


def has_children(node: Node) -> bool:
    return node.kind in ("folder", "page") if node.has_children is None else node.has_children


def as_children(nodes: Iterable[Node], parents: Mapping[str, int] | None = None) -> list[Children]:
    """Group nodes, each of which names its parent. With `parents`, they go under those nodes of the store."""
    groups: defaultdict[tuple[str, int | None], list[Node]] = defaultdict(list)
    for node in {(each.id, each.parent): each for each in nodes}.values():
        groups[node.kind, parents[node.parent or ROOT] if parents else None].append(node)
    return [
        Children(Edge.CHILD, kind, {each.id: each.url for each in group}, _payloads(group), parent, keeps_each=True)
        for (kind, parent), group in groups.items()
    ]


def _payloads(nodes: list[Node]) -> dict[str, str]:
    payloads = {}
    for node in nodes:
        try:
            payloads[node.id] = msgspec.json.encode(node).decode()
            decode_node(payloads[node.id])  # a wrong type should fail the listing now, not the node later
        except (TypeError, ValueError, RecursionError) as error:
            raise NodeError(Reason.SOURCE_ERROR, f"node {node.id!r} cannot be stored: {error}") from None
    if _SECRET_IN_URL.search(redact("".join(payloads.values()))):
        for key, payload in payloads.items():
            if (
                _SECRET_IN_URL.search(hidden := redact(payload))
                and _mean_secret_length(payload, hidden) >= _LEAST_SECRET
            ):
                raise NodeError(Reason.SOURCE_ERROR, f"node {key!r} would store a secret in a URL: add it in extract")
    return payloads


def _mean_secret_length(text: str, hidden: str) -> float:
    return (len(text) - len(hidden)) / hidden.count("[secret]") + len("[secret]")
