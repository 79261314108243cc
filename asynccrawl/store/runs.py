"""Starting, resuming and ending runs and generations."""

import time
from collections import defaultdict
from collections.abc import Mapping

import msgspec

from asynccrawl.model import Report, Status
from asynccrawl.store import archive, bulk, changes, graph, run_changes
from asynccrawl.store.database import Connection
from asynccrawl.store.outcomes import ROOT, TARGETED, Children, Edge, Generation, Mode

_RUNS_KEPT = 100
_DELETIONS_KEPT = 100


def start(db: Connection, source: int, mode: Mode, extraction: str, rebuild: bool) -> int:
    """Record a new run. After a change of the `extraction` fingerprint, or to rebuild, forget the nodes' versions."""
    query = "SELECT extraction_fingerprint, rebuilding, json_extract(settings, '$.archive') FROM sources WHERE id = ?"
    stored, rebuilding, archives = db.execute(query, (source,)).fetchone()
    if stored not in (None, extraction) and not archives:
        archive.clear(db, source)
    rebuild = rebuild and not rebuilding  # asking again only resumes
    if rebuild or stored != extraction:
        db.execute("UPDATE nodes SET version = NULL, visited = 0 WHERE source = ?", (source,))
        db.execute(
            """UPDATE sources SET extraction_fingerprint = ?, scope_fingerprint = NULL, fresh_from = NULL,
                   rebuilding = ? WHERE id = ?""",
            (extraction, rebuild, source),
        )
    if rebuild:
        db.execute("UPDATE archive SET version = NULL WHERE node IN (SELECT id FROM nodes WHERE source = ?)", (source,))
        db.execute("DELETE FROM transformed WHERE node IN (SELECT id FROM nodes WHERE source = ?)", (source,))
    now = time.time()
    (run,) = db.execute(
        "INSERT INTO runs (source, mode, started, updated, cursor) VALUES (?, ?, ?, ?, ?) RETURNING id",
        (source, mode, now, now, changes.latest(db)),
    ).fetchone()
    dropped = db.execute(
        """DELETE FROM runs WHERE source = ?1
             AND id NOT IN (SELECT id FROM runs WHERE source = ?1 ORDER BY id DESC LIMIT ?2)
             AND id NOT IN (SELECT max(id) FROM runs WHERE source = ?1 AND status = 'complete' GROUP BY mode)
           RETURNING id""",
        (source, _RUNS_KEPT),
    )
    run_changes.drop(db, [each for (each,) in dropped])
    return int(run)


def begin(
    db: Connection, generation: Generation, scope: str, root_url: str | None, only: Mapping[str, str | None]
) -> Generation:
    """Resume the unfinished generation if it has this `scope` fingerprint, or else begin `generation`."""
    unfinished, stored_scope, fresh_from = db.execute(
        "SELECT generation, scope_fingerprint, fresh_from FROM sources WHERE id = ?", (generation.source,)
    ).fetchone()
    db.execute("UPDATE runs SET mode = ? WHERE id = ?", (generation.mode, generation.run))
    if scope == stored_scope and not generation.targeted:
        generation = generation.replace(id=unfinished, fresh_from=fresh_from)
        _queue(db, generation, "reached = ? AND state = 'failed' AND NOT gone", generation.id)
        return generation

    db.execute(
        "UPDATE nodes INDEXED BY frontier SET pending = 0, cursor = NULL WHERE source = ? AND pending",
        (generation.source,),
    )
    if generation.targeted:
        db.execute("UPDATE sources SET scope_fingerprint = NULL WHERE id = ?", (generation.source,))
        generation = generation.replace(fresh_from=generation.id)
    else:
        # What an abandoned generation read is still good, so a change of settings does not cost the progress made.
        generation = generation.replace(fresh_from=fresh_from or generation.id)
        db.execute(
            "UPDATE sources SET generation = ?, scope_fingerprint = ?, fresh_from = ? WHERE id = ?",
            (generation.id, scope, generation.fresh_from, generation.source),
        )
    _seed(db, generation, root_url, only)
    return generation


def _seed(db: Connection, generation: Generation, root_url: str | None, only: Mapping[str, str | None]) -> None:
    ids, _ = graph.identify(db, generation, [(0, Children(Edge.ALIAS, "root", {ROOT: root_url}))], {0: 0})
    root = ids[ROOT]
    if generation.mode == "only":
        ids, _ = graph.identify(db, generation, [(root, Children(Edge.LINK, "page", only))], {root: 0})
        _queue(db, generation, f"id {bulk.AMONG}", bulk.listed(ids.values()))
    elif generation.mode == "extract":
        _queue(db, generation, "state = 'discovered'")
    elif generation.mode == "offline":  # which does not count as reaching them
        update = "UPDATE nodes SET pending = 1 WHERE +source = ? AND id IN (SELECT node FROM archive)"
        db.execute(update, (generation.source,))
    else:
        graph.reach(db, generation, defaultdict(set, {0: {root}}))
    if generation.mode == "incremental":  # no listing will mention these again
        _queue(db, generation, "state IN ('failed', 'discovered')")


def _queue(db: Connection, generation: Generation, condition: str, *parameters: object) -> None:
    db.execute(
        f"UPDATE nodes NOT INDEXED SET pending = 1, reached = ? WHERE source = ? AND {condition}",
        (generation.id, generation.source, *parameters),
    )


def close(db: Connection, generation: Generation, *, finished: bool) -> None:
    """Leave nothing to resume: the next run looks at everything again."""
    if not generation.targeted:
        update = "UPDATE sources SET scope_fingerprint = NULL, fresh_from = NULL, rebuilding = 0 WHERE id = ?"
        db.execute(update, (generation.source,))
        if finished and generation.mode != "incremental":
            db.execute("UPDATE sources SET completed = ? WHERE id = ?", (generation.id, generation.source))


def unfinished(db: Connection, source: int) -> Mode | None:
    """The mode of the last run over the whole source, unless it completed. Later runs of chosen nodes do not count."""
    row = db.execute(
        f"SELECT mode, status FROM runs WHERE source = ? AND mode NOT {bulk.AMONG} ORDER BY id DESC LIMIT 1",
        (source, bulk.listed(TARGETED)),
    ).fetchone()
    return row[0] if row and row[1] != "complete" else None


def save(db: Connection, run: int, state: bytes, report: Report, status: Status | None = None) -> None:
    """Record how a run is going or, with a status, how it ended. `state` is the source's, encoded."""
    brief = report.replace(deletions=report.deletions[:_DELETIONS_KEPT], held=report.held[:_DELETIONS_KEPT])
    db.execute(
        "UPDATE runs SET updated = ?, status = ?, report = ? WHERE id = ?",
        (time.time(), status, msgspec.json.encode(brief).decode(), run),
    )
    if status:
        run_changes.record(db, run, report)
    db.execute(
        "UPDATE sources SET saved_state = ?1 WHERE id = (SELECT source FROM runs WHERE id = ?2) AND saved_state != ?1",
        (state.decode(), run),
    )
