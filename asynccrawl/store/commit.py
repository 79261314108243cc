"""Committing outcomes: each node's state, document and links go in together."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence

from asynccrawl.model import Failure, Reason, State, Value
from asynccrawl.store import archive, bulk, documents, graph, listings, template
from asynccrawl.store.database import Connection
from asynccrawl.store.outcomes import CONTAINERS, Children, Edge, Generation, NodeRow, Outcome, Verdict
from asynccrawl.store.tally import Tally

Outcomes = Sequence[tuple[NodeRow, Outcome]]


class Committed(Value, frozen=True):
    queued: Counter[str]
    """The pending nodes that each queue gained."""
    published: list[tuple[bytes, int]]
    """The body and depth of each document added or updated."""


def commit(db: Connection, generation: Generation, outcomes: Outcomes, tally: Tally) -> Committed:
    links = [outcome.links for _, outcome in outcomes]
    families = [(each.parent or node.id, each) for node, outcome in outcomes for each in outcome.links.children]
    # From the store, since a shorter route may have turned up while the node was being visited.
    depth_of = graph.depths(db, {node.id for node, _ in outcomes} | {parent for parent, _ in families})

    _save_states(db, generation, outcomes)
    graph.detach(db, generation, [key for each in links for key in each.moved])
    offers: graph.Offers = defaultdict(set)
    _follow_stored_links(db, generation, outcomes, depth_of, offers)
    _save_children(db, generation, families, depth_of, offers, tally)
    complete = [node.id for node, each in outcomes if each.links.complete and each.links.cursor is None]
    listings.drop_children(db, complete, before=generation.id)
    queued = graph.reach(db, generation, offers)
    queued.update(node.queue for node, outcome in outcomes if outcome.links.cursor is not None)
    queued.update(graph.requeue(db, generation, [key for each in links for key in each.revisit]))
    _mark_deleted(db, generation, [key for each in links for key in each.deleted])

    # The likeliest representative first, so that few documents are published only to be withdrawn.
    ranked = sorted(outcomes, key=lambda pair: (depth_of[pair[0].id], len(pair[0].key)))
    records = {node.id: outcome.record for node, outcome in ranked if outcome.record}
    records |= documents.narrowed(db, {node.id: outcome.readers for node, outcome in ranked if outcome.readers})
    published = documents.save(db, generation, records, tally) if records else []
    transformed = [(node.id, *outcome.transformed) for node, outcome in outcomes if outcome.transformed]
    bulk.execute(db, "REPLACE INTO transformed {rows}", transformed)
    if plain := [node.id for node, each in outcomes if each.record and node.mime_type and not each.transformed]:
        db.execute(f"DELETE FROM transformed WHERE node {bulk.AMONG}", (bulk.listed(plain),))
    archive.save(db, outcomes)
    template.save_outlines(db, outcomes)
    _count(db, outcomes, tally)
    return Committed(queued, [(records[node].body, depth_of[node]) for node in published])


def _save_states(db: Connection, generation: Generation, outcomes: Outcomes) -> None:
    now = time.time()
    paging, rows = [], []
    for node, outcome in outcomes:
        if outcome.links.cursor is not None:
            paging.append((node.id, outcome.links.cursor))
            continue
        state, was_read = outcome.state, outcome.was_read
        gone = outcome.verdict is Verdict.GONE or (False if state and (was_read or outcome.record) else None)
        if outcome.verdict is Verdict.NOT_MODIFIED and node.mime_type and not node.gone and node.state != State.CRAWLED:
            state = State.CRAWLED  # it has recovered
        doubt = node.doubt if outcome.verdict is Verdict.UNCHECKED else outcome.doubt
        standing = state and state.value, outcome.reason and outcome.reason.value, outcome.detail or None, gone
        read = (generation.id, now) if was_read and generation.mode != "offline" else (node.visited, node.checked)
        rows.append((node.id, *standing, outcome.url, _version_after(node, outcome), *read, doubt))
    bulk.execute(db, "UPDATE nodes SET cursor = column2 FROM ({rows}) WHERE id = column1", paging)
    bulk.execute(
        db,
        """UPDATE nodes SET pending = 0, cursor = NULL, state = coalesce(column2, state),
               reason = iif(column2 IS NULL, reason, column3), detail = iif(column2 IS NULL, detail, column4),
               gone = coalesce(column5, gone), url = coalesce(column6, url), version = column7, visited = column8,
               checked = column9, strikes = iif(doubt = column10, strikes, 0), doubt = column10
           FROM ({rows}) WHERE id = column1""",
        rows,
    )


def _version_after(node: NodeRow, outcome: Outcome) -> str | None:
    """A version is kept only while "unchanged since then" would confirm what is stored."""
    if outcome.state is None:
        return outcome.version or node.version
    if node.mime_type is None or outcome.verdict is Verdict.GONE or outcome.record or outcome.readers:
        return outcome.version
    return None if outcome.was_read or outcome.links.children or outcome.links.complete else node.version


def _follow_stored_links(
    db: Connection, generation: Generation, outcomes: Outcomes, depth_of: dict[int, int], offers: graph.Offers
) -> None:
    """Drop the edges that new ones replace, and go along those that are kept."""
    ended = [(node, outcome.links) for node, outcome in outcomes if outcome.links.cursor is None]
    if replaced := [node.id for node, links in ended if links.complete and node.cursor is None]:
        db.execute(f"DELETE FROM edges WHERE node {bulk.AMONG}", (bulk.listed(replaced),))
    if paged := [node.id for node, links in ended if links.complete and node.cursor is not None]:
        db.execute(f"DELETE FROM edges WHERE node {bulk.AMONG} AND followed < ?", (bulk.listed(paged), generation.id))
    if followed := [node.id for node, links in ended if links.follow_stored and not links.complete]:
        kept = defaultdict(list)
        for parent, edge, targets in graph.edges_of(db, followed):
            graph.offer(generation, offers, depth_of[parent], edge, targets)
            kept[parent, edge].append(targets)
        db.execute(f"UPDATE edges SET followed = ? WHERE node {bulk.AMONG}", (generation.id, bulk.listed(followed)))
        for (parent, edge), parts in kept.items():
            if len(parts) > 1:  # or a listing that is always partial would pile up
                db.execute("DELETE FROM edges WHERE node = ? AND edge = ?", (parent, edge))
                merged = graph.pack_ids(set().union(*parts))
                db.execute("INSERT INTO edges VALUES (?, ?, ?, ?)", (parent, edge, generation.id, merged))


def _save_children(
    db: Connection,
    generation: Generation,
    families: list[tuple[int, Children]],
    depth_of: dict[int, int],
    offers: graph.Offers,
    tally: Tally,
) -> None:
    if not (families := [(parent, children) for parent, children in families if children.urls]):
        return
    ids, external = graph.identify(db, generation, families, depth_of)
    if external:
        tally.counts["skipped"] += len(external)
        tally.explain(Failure(Reason.EXTERNAL, "", len(external), external[0] or ""))
    edges, payloads, listed, unfollowed = [], [], [], defaultdict(set)
    for parent, children in families:
        targets = list(map(ids.__getitem__, children.urls))
        edges.append((parent, children.edge.value, generation.id, graph.pack_ids(targets)))
        graph.offer(generation, offers, depth_of[parent], children.edge, targets)
        for key, payload in (children.payloads or {}).items():
            payloads.append((ids[key], payload, parent, children.kind, children.url(key)))
            if children.keeps_each:
                listed.append((ids[key], parent, generation.id, payload))
        if children.reason:
            unfollowed[children.reason, children.detail].update(targets)
        elif children.edge == Edge.LINK and not generation.follow_links:
            unfollowed[Reason.NOT_FOLLOWED, "following links is off"].update(targets)
    bulk.execute(db, "INSERT INTO edges {rows}", edges)
    listings.save(db, listed)
    # A node that two parents list is shown under the first.
    bulk.execute(
        db,
        f"""UPDATE nodes SET payload = column2, parent = column3, kind = column4, url = column5,
                listed = {generation.id}
            FROM ({{rows}}) WHERE id = column1 AND (listed < {generation.id} OR parent = column3)""",
        payloads,
    )
    for (reason, detail), nodes in unfollowed.items():
        cut = db.execute(
            f"""UPDATE nodes SET state = 'skipped', reason = ?, detail = ?
                WHERE id {bulk.AMONG} AND state = 'pending' AND NOT pending RETURNING url""",
            (reason.value, detail, bulk.listed(nodes)),
        ).fetchall()
        if cut:
            tally.explain(Failure(reason, detail, len(cut), cut[0][0]))


def _mark_deleted(db: Connection, generation: Generation, keys: list[str]) -> None:
    if keys:
        deleted = [node.id for node in graph.recall(db, generation.source, keys).values()]
        listings.drop_nodes(db, deleted)
        listings.drop_children(db, deleted)
        nodes = bulk.listed(deleted)
        db.execute(f"DELETE FROM edges WHERE node {bulk.AMONG}", (nodes,))
        db.execute(
            f"""UPDATE nodes SET gone = 1, pending = 0, reached = 0, listed = 0, version = NULL, state = 'skipped',
                    reason = 'deleted', detail = 'the source reported it deleted' WHERE id {bulk.AMONG}""",
            (nodes,),
        )


def _count(db: Connection, outcomes: Outcomes, tally: Tally) -> None:
    """Count the fetches, and the outcomes without a document. Doubts are counted when they are reviewed."""
    unchanged = []
    for node, outcome in outcomes:
        state, address = outcome.state, outcome.url or node.url or node.key
        tally.fetched += node.kind not in CONTAINERS and (outcome.was_read or state is State.FAILED)
        if state is State.FAILED and outcome.reason:
            if not outcome.doubt:
                tally.fail(Failure(outcome.reason, outcome.detail, 1, address))
        elif outcome.record or outcome.readers or outcome.links.cursor is not None or node.kind in CONTAINERS:
            continue
        elif (state or node.state) == State.DISCOVERED:
            tally.counts["discovered"] += 1
        elif state is None:
            unchanged.append(node.id)
        else:
            tally.counts["skipped"] += 1
            if outcome.reason:
                tally.explain(Failure(outcome.reason, outcome.detail, 1, address))
    if unchanged:
        documents.count_unchanged(db, unchanged, tally)
