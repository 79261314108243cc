"""The one loop: claim nodes, visit them, commit the outcomes, and again until none is pending."""

import asyncio
import logging
from collections import Counter
from contextlib import suppress
from time import monotonic

from msgspec import Struct, field

from asynccrawl.engine.frontier import Frontier, Wants
from asynccrawl.engine.journal import Journal
from asynccrawl.engine.transforms import transform
from asynccrawl.errors import CrawlError, NodeError
from asynccrawl.model import Reason, State
from asynccrawl.net.secrets import presentable, redact, telltales
from asynccrawl.sources.settings import Source
from asynccrawl.sources.visitor import Visitor
from asynccrawl.store import graph
from asynccrawl.store.commit import Committed, commit
from asynccrawl.store.database import Connection
from asynccrawl.store.outcomes import DEAD_END, ROOT, Generation, NodeRow, Outcome, Verdict
from asynccrawl.store.records import without

log = logging.getLogger(__name__)

_COMMIT_SECONDS = 0.25
_COMMIT_WEIGHT = 8_000_000  # roughly bytes; no visit starts while this much is uncommitted


class Loop(Struct):
    settings: Source
    visitor: Visitor
    generation: Generation
    journal: Journal
    frontier: Frontier
    _tasks: set[asyncio.Task[None]] = set()
    _finished: list[tuple[NodeRow, Outcome]] = []
    _weight: int = 0
    _due: float = 0.0
    _uncommitted: int = 0  # visits that may yet count against a page budget
    _wake: asyncio.Event = field(default_factory=asyncio.Event)
    _error: BaseException | None = None
    _stopped: bool = False

    def stop(self) -> None:
        """Abandon the visits under way. Those that have finished are still committed."""
        self._stopped = True
        self._wake.set()

    async def run(self, deepest: int) -> bool:
        """Visit every pending node down to a depth. False if it was stopped, or out of budget, before that."""
        self.frontier.reopen(await self.journal.store.write(graph.pending, self.generation.source))
        try:
            while not self._stopped:
                self._wake.clear()
                self._start_visits()
                if self._should_commit():
                    await self._commit_and_claim(deepest, self.frontier.wants())
                elif not self._tasks:
                    return self.frontier.is_starved()
                else:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(self._due - monotonic() if self._finished else None):
                            await self._wake.wait()
        finally:
            await self._abandon_visits()
        if self._finished:
            await self._commit_and_claim(deepest, {})
        if self._error:
            raise self._error
        return False

    def screen(self, node: NodeRow) -> Outcome | None:
        """Return the outcome of a node that needs no request."""
        if refusal := self.visitor.screen(node):
            return refusal
        if (limit := self.settings.depth) is not None and node.depth > limit and self.generation.mode != "only":
            return Outcome(Verdict.REFUSED, Reason.DEPTH, f"at depth {node.depth}, and the limit is {limit}", DEAD_END)
        was_just_read = self.generation.fresh_from <= node.visited < self.generation.id and node.state == State.CRAWLED
        return Outcome(Verdict.UNCHECKED) if was_just_read and node.key != ROOT and self.visitor.replays else None

    async def visit(self, node: NodeRow) -> Outcome:
        try:
            return await self.visitor.visit(node)
        except NodeError as error:
            outcome, trace = Outcome.of_error(error), error.trace
        except CrawlError:
            raise
        except Exception as error:  # one node must not end this run, and every run that resumes it
            fault = NodeError.internal(error)
            outcome, trace = Outcome.of_error(fault), fault.trace
        if trace:
            log.error("a fault in asynccrawl, at %s:\n%s", redact(node.url or node.key), redact(trace))
        return outcome

    async def prepare(self, node: NodeRow, outcome: Outcome) -> Outcome:
        """Make an outcome fit to be stored: no secrets in it, and the source's transforms applied."""
        if outcome.record and (secrets := telltales()):  # a folder may hold its token's file, and a page echo a header
            outcome = outcome.replace(record=without(outcome.record, secrets))
        if outcome.record and self.settings.transforms:
            outcome = await transform(self.settings, self.journal.store, node, outcome)
        return outcome.replace(detail=presentable(outcome.detail)) if outcome.detail else outcome

    def _should_commit(self) -> bool:
        if self.frontier.is_low():
            return True
        return bool(self._finished) and (
            not self._tasks or self.frontier.is_starved() or self._weight >= _COMMIT_WEIGHT or monotonic() >= self._due
        )

    def _start_visits(self) -> None:
        while not self._stopped and self._weight < _COMMIT_WEIGHT and self._within_budget():
            if not (node := self.frontier.next()):
                return
            self._uncommitted += 1
            self._tasks.add(asyncio.create_task(self._run_visit(node)))

    def _within_budget(self) -> bool:
        budget = self.visitor.context.controls.max_pages
        return budget is None or self.journal.tally.pages + self._uncommitted < budget

    async def _run_visit(self, node: NodeRow) -> None:
        try:
            self._finish(node, await self.prepare(node, await self.visit(node)))
        except Exception as error:
            self._error = self._error or error
            self.stop()
        finally:
            self._tasks.discard(asyncio.current_task())
            self.frontier.visited(node)
            self._start_visits()
            if len(self._finished) == 1 or not self._tasks or self._should_commit():
                self._wake.set()

    def _finish(self, node: NodeRow, outcome: Outcome) -> None:
        if log.isEnabledFor(logging.DEBUG) and node.key != ROOT:
            log.debug(
                "%s: %s %s %s", redact(node.url or node.key), outcome.verdict, outcome.reason or "", outcome.detail
            )
        if not self._finished:
            self._due = monotonic() + _COMMIT_SECONDS
        self._finished.append((node, outcome))
        links = sum(len(children.urls) for children in outcome.links.children)
        self._weight += 1000 + 250 * links + (len(outcome.record.body) if outcome.record else 0)
        self._weight += len(kept.body) + len(kept.dom or b"") if (kept := outcome.capture) else 0

    async def _abandon_visits(self) -> None:
        if tasks := list(self._tasks):
            self._stopped = True
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _commit_and_claim(self, deepest: int, wants: Wants) -> None:
        outcomes, self._finished, self._weight = self._finished, [], 0
        done = {node.id for node, _ in outcomes}  # a node may be claimed again at once, for its listing's next page

        def claim(db: Connection) -> dict[str, list[NodeRow]]:
            return {
                queue: graph.claim(db, self.generation.source, queue, deepest, taken - done, count)
                for queue, (taken, count) in wants.items()
            }

        if outcomes:
            committed, claimed = await self.journal.write(
                lambda db, tally: (commit(db, self.generation, outcomes, tally), claim(db))
            )
        else:  # with nothing to save, there is no need to wait for the disk
            committed, claimed = Committed(Counter(), []), await self.journal.store.write(claim)
        self._uncommitted -= len(outcomes)
        for node, _ in outcomes:
            self.frontier.committed(node)
        self.frontier.grew(committed.queued)
        for queue, nodes in claimed.items():
            self.frontier.filled(queue, nodes, has_more=len(nodes) == wants[queue][1])
            for node in nodes:
                if outcome := self.screen(node):
                    self._uncommitted += 1
                    self._finish(node, outcome)
                else:
                    self.frontier.add(node)
        self._start_visits()
        await self.journal.publish(committed.published)
