"""How each source stands, what its recent runs did, and how far behind the readers of the change log are."""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal

import msgspec

from asynccrawl.model import Failure, Reason, Report, Status, Value
from asynccrawl.store import changes, graph, run_changes, sinks, sources
from asynccrawl.store.database import Connection
from asynccrawl.store.documents import count_published
from asynccrawl.store.runs import unfinished
from asynccrawl.store.sources import STALE, StoredSource

_MOST_CAUSES = 20
# One pass in storage order, however many sources there are. Going by an index would read the rows at random.
_NODES = "nodes NOT INDEXED CROSS JOIN sources ON sources.id = source"


class RunStatus(Value, frozen=True):
    id: int
    mode: str
    status: Status | Literal["running", "killed"]
    started: float
    updated: float
    report: Report
    """Kept current while the run goes on, in whichever process."""
    held: int = 0
    """How many deletions it held back. The report lists only the first."""


class SourceStatus(Value, frozen=True, kw_only=True):
    name: str
    type: str
    url: str | None
    documents: int
    stale: int
    """Documents that the last crawl could not confirm, and had no evidence to delete."""
    pending: int
    discovered: int
    failed: int
    failures: tuple[Failure, ...]
    """The commonest causes."""
    exclusions: tuple[str, ...]
    running: bool
    unfinished: str | None
    """The mode of the last run over all of it, if that did not complete."""
    refreshed: float | None
    """When a run last finished bringing all of it up to date."""
    runs: tuple[RunStatus, ...]
    """Newest first."""


class ReaderStatus(Value, frozen=True, kw_only=True):
    """A sink, or any other reader of the change log."""

    name: str
    cursor: int
    updated: float | None
    behind: int
    """How many changes it has yet to handle, the documents that a sink rejected included."""
    waiting_since: float | None
    configured: bool = False


class Overview(Value, frozen=True):
    sources: tuple[SourceStatus, ...]
    sinks: tuple[ReaderStatus, ...]
    consumers: tuple[ReaderStatus, ...]
    cursor: int
    """The latest change."""


def status(
    db: Connection, configured: Sequence[str] = (), runs: int = 5, locations: Mapping[str, str | None] | None = None
) -> Overview:
    """`configured` names sinks, of which the database knows nothing until they first push.

    `locations` has what `sinks.protocol.location_of` now gives for them. One that has moved holds nothing.
    """
    stale, failures = _stale(db), _failures(db)
    discovered = discovered_counts(db)
    described = []
    for source in sources.all_sources(db):
        recent = recent_runs(db, source, max(runs, 1))
        described.append(
            SourceStatus(
                name=source.name,
                type=source.type,
                url=source.url,
                documents=count_published(db, source.id),
                stale=stale.get(source.id, 0),
                pending=graph.pending(db, source.id).total(),
                discovered=discovered.get(source.id, 0),
                failed=sum(each.count for each in failures[source.id]),
                failures=tuple(failures[source.id][:_MOST_CAUSES]),
                exclusions=tuple(source.all_exclusions),
                running=bool(recent) and recent[0].status == "running",
                unfinished=unfinished(db, source.id),
                refreshed=_refreshed(db, source),
                runs=recent[:runs],
            )
        )
    return Overview(tuple(described), *_readers(db, configured, locations or {}), changes.latest(db))


def recent_runs(db: Connection, source: StoredSource, limit: int) -> tuple[RunStatus, ...]:
    """Cheap enough to poll, for the live counts of a run."""
    query = "SELECT id, mode, status, started, updated, report FROM runs WHERE source = ? ORDER BY id DESC LIMIT ?"
    found: list[RunStatus] = []
    for run, mode, status, started, updated, report in db.execute(query, (source.id, limit)).fetchall():
        if status is None:
            status = "killed" if found or _was_killed(db, source, run) else "running"
        report = msgspec.json.decode(report, type=Report)
        held = run_changes.count(db, run, "held") if report.held else 0
        found.append(RunStatus(run, mode, status, started, updated, report, held))
    return tuple(found)


def _was_killed(db: Connection, source: StoredSource, run: int) -> bool:
    """A run records its end and then frees its lock. It may have done both since `db` took its snapshot."""
    (file,) = db.execute("SELECT file FROM pragma_database_list WHERE name = 'main'").fetchone()
    if sources.is_running(Path(file), source.name):
        return False
    with closing(sqlite3.connect(file)) as present:
        return bool(present.execute("SELECT 1 FROM runs WHERE id = ? AND status IS NULL", (run,)).fetchone())


def discovered_counts(db: Connection) -> dict[int, int]:
    """Count the nodes that await extraction, by their source's id."""
    return dict(db.execute("SELECT source, count(*) FROM nodes NOT INDEXED WHERE state = 'discovered' GROUP BY 1"))


def overdue(overview: Overview, max_age: float) -> list[SourceStatus | ReaderStatus]:
    """Return the sources not refreshed within `max_age` seconds, and the sinks that a change has awaited as long."""
    limit = time.time() - max_age
    # Once a configuration names sinks, the cursor of one that it does not name is only a leftover.
    current = [each for each in overview.sinks if each.configured] or overview.sinks
    return [
        *(each for each in overview.sources if each.refreshed is None or each.refreshed < limit),
        *(each for each in current if each.waiting_since is not None and each.waiting_since < limit),
    ]


def _stale(db: Connection) -> dict[int, int]:
    # It names `sources` so that SQLite asks this last, and reads only the few documents in doubt.
    published = (
        "EXISTS (SELECT 1 FROM documents WHERE node = nodes.id AND source = sources.id AND duplicate_of IS NULL)"
    )
    query = f"SELECT source, count(*) FROM {_NODES} WHERE checked AND {STALE} AND {published} GROUP BY 1"
    return dict(db.execute(query))


def _failures(db: Connection) -> defaultdict[int, list[Failure]]:
    """A broken link stops counting once nothing leads to it."""
    rows = db.execute(
        f"""SELECT source, reason, coalesce(detail, ''), count(*), min(coalesce(nodes.url, key)) FROM {_NODES}
            WHERE state = 'failed' AND reached >= completed GROUP BY 1, 2, 3 ORDER BY 4 DESC, 2, 3"""
    )
    failures = defaultdict(list)
    for source, reason, *rest in rows:
        failures[source].append(Failure(Reason(reason), *rest))
    return failures


def _refreshed(db: Connection, source: StoredSource) -> float | None:
    """Extracting what was discovered finishes a crawl too, but one that is only as fresh as the discovery."""
    moment: float | None = db.execute(
        """SELECT updated, max(id) FROM runs WHERE source = ?1 AND status = 'complete' AND (
               mode IN ('full', 'quick', 'incremental') OR mode = 'discover' AND id < (
                   SELECT max(id) FROM runs WHERE source = ?1 AND status = 'complete' AND mode = 'extract'))""",
        (source.id,),
    ).fetchone()[0]
    return moment


def _readers(
    db: Connection, configured: Sequence[str], locations: Mapping[str, str | None]
) -> tuple[tuple[ReaderStatus, ...], tuple[ReaderStatus, ...]]:
    saved = {row[0]: row[1:] for row in db.execute("SELECT consumer, seq, updated FROM cursors ORDER BY consumer")}
    pushed, consumers = [], []
    for consumer, (cursor, updated) in ({sinks.consumer(name): (0, None) for name in configured} | saved).items():
        if (name := consumer.removeprefix(sinks.consumer(""))) == consumer:
            consumers.append(_reader(db, name, cursor, updated))
        else:
            pushed.append(_sink(db, name, cursor, updated, locations.get(name)).replace(configured=name in configured))
    return tuple(pushed), tuple(consumers)


def _sink(db: Connection, name: str, cursor: int, updated: float | None, location: str | None) -> ReaderStatus:
    if location is not None and sinks.state(db, name).location not in (None, location):
        return _reader(db, name, 0, None)
    reader, (undelivered, since) = _reader(db, name, cursor, updated), sinks.undelivered(db, name, cursor)
    waiting_since = min(filter(None, (reader.waiting_since, since)), default=None)
    return reader.replace(behind=reader.behind + undelivered, waiting_since=waiting_since)


def _reader(db: Connection, name: str, cursor: int, updated: float | None) -> ReaderStatus:
    behind, oldest = db.execute(
        "SELECT count(*), (SELECT at FROM changes WHERE seq > ?1 ORDER BY seq) FROM changes WHERE seq > ?1", (cursor,)
    ).fetchone()
    if behind:
        # The log keeps only a document's latest change, so a page that changes nightly would hide a long wait.
        (first_missed,) = db.execute(
            """SELECT min(updated) FROM runs WHERE started > ? AND
                   json_extract(report, '$.added') + json_extract(report, '$.updated')
                   + json_extract(report, '$.deleted')""",
            (updated or 0,),
        ).fetchone()
        oldest = min(oldest, first_missed or oldest)
    return ReaderStatus(name=name, cursor=cursor, updated=updated, behind=behind, waiting_since=oldest)
