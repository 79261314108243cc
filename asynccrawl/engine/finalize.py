"""What follows the loop: finding the nodes that nothing leads to, deleting, and correcting what was not read."""

from asynccrawl.cancellation import together
from asynccrawl.compat import batched
from asynccrawl.engine.journal import Journal
from asynccrawl.engine.loop import Loop
from asynccrawl.model import PUBLIC, Permissions, Reason
from asynccrawl.store import deletion, documents, doubts, families, runs
from asynccrawl.store.commit import commit
from asynccrawl.store.database import Connection
from asynccrawl.store.deletion import Hold, Orphans
from asynccrawl.store.outcomes import STRIKES, Generation, NodeRow, Outcome, Verdict
from asynccrawl.store.tally import Tally


async def next_round(loop: Loop) -> bool:
    """Have the visitor send on some of the nodes that wait. False if it has no more."""
    journal, visitor = loop.journal, loop.visitor
    if visitor.problem or not await journal.store.read(families.has_any, loop.generation.source):
        return False
    played = await journal.write(lambda db, tally: visitor.next_round(db, loop.generation, loop.screen, tally))
    journal.tally.unjudged = 0
    await _publish(journal, list(played.published))
    return played.has_sent


async def find_orphans(loop: Loop, hold: Hold | None) -> Orphans:
    """Return the nodes to delete because nothing leads to them. It changes nothing, so it may be cancelled."""
    generation, store = loop.generation, loop.journal.store
    if generation.targeted:
        return Orphans()
    # An incremental generation also reaches what it merely retries, which proves no route.
    proven = None if generation.mode == "incremental" else generation.id
    if not (orphans := await store.read(deletion.find_orphans, generation.source, proven)).unlinked:
        return orphans
    if loop.visitor.lists_all:
        return orphans
    spared, newcomer = await store.read(deletion.perhaps_relinked, generation, orphans)
    if loop.visitor.unread_folder:
        spared, newcomer = set(orphans.unlinked), loop.visitor.unread_folder
    if await store.read(documents.published_among, dict.fromkeys(spared, Reason.UNLINKED)):
        loop.journal.warn(f"documents that nothing leads to are kept for now, since {newcomer} was not read")
    failed = []
    if loop.visitor.rechecks_orphans:  # if they fail, the links to them may be missing because of the same outage
        nodes = iter(await store.read(deletion.to_recheck, generation, orphans.unlinked - spared, hold))

        async def recheck() -> None:
            for node in nodes:
                outcome = loop.visitor.screen(node) or await loop.visit(node)
                if _may_be_an_outage(node, outcome, hold):
                    spared.add(node.id)
                    failed.append((node, outcome))

        await together(recheck() for _ in range(loop.settings.concurrency))
    return Orphans(orphans.unlinked - spared, orphans.behind_exclusions, failed)


def _may_be_an_outage(node: NodeRow, outcome: Outcome, hold: Hold | None) -> bool:
    """A refusal that lasts is none: many hosts refuse what is missing."""
    if outcome.is_refusal:
        return hold is not None and node.strikes + 1 < STRIKES
    return outcome.verdict is Verdict.UNAVAILABLE and not outcome.doubt


async def conclude(loop: Loop, hold: Hold | None, orphans: Orphans | None = None) -> None:
    """Settle duplicates and, given a finished generation's orphans, apply its deletions, in one transaction."""
    generation, journal = loop.generation, loop.journal

    def transaction(db: Connection, tally: Tally) -> list[int]:
        closed = doubts.restrict_closed(db, generation, tally)
        if orphans is None:
            return closed + deletion.settle_duplicates(db, generation, hold, tally)
        runs.close(db, generation, finished=True)
        return closed + deletion.apply(db, generation, orphans, hold, tally)

    await _publish(journal, await journal.write(transaction))


async def amend(loop: Loop, hold: Hold | None) -> None:
    """Commit the visitor's corrections to documents that the loop passed by."""
    amended = False
    async for found in loop.visitor.amendments():
        if outcomes := [(node, await loop.prepare(node, outcome)) for node, outcome in found]:
            committed = await loop.journal.write(lambda db, tally: commit(db, loop.generation, outcomes, tally))
            await loop.journal.publish(committed.published)
            amended = True
    if amended:  # copies with other readers are copies no longer
        await conclude(loop, hold)


async def enforce_audience(journal: Journal, now: Permissions) -> None:
    """Make a change of the source's audience hold for the documents that were not read again."""
    source, last = journal.source, 0
    earlier = [each for each in source.state.grants if each != now]
    generation = Generation(journal.run, journal.run, source.id, source.name)

    def narrow(db: Connection, tally: Tally) -> tuple[int, list[int]]:
        # An allow list binds every document. Its absence leaves alone those whose readers the service named.
        stored = documents.unconfirmed(db, source.id, last)
        readers = {node: each.shared_with(now) for node, each in stored.items() if now.sets or each in earlier}
        return max(stored, default=0), documents.narrow(db, generation, readers, tally)

    while earlier and now != PUBLIC:
        last, updated = await journal.write(narrow)
        await _publish(journal, updated)
        if not last:
            break
    source.state.grants = [now]


async def _publish(journal: Journal, nodes: list[int]) -> None:
    for some in batched(nodes, 100):
        await journal.publish(await journal.store.read(documents.bodies, some))
