"""The steps that bring a database of an earlier format up to schema.sql.

Step N turns format N into N + 1. Each runs in one transaction with the change of number, so a kill loses nothing.
"""

from collections.abc import Callable
from sqlite3 import Connection

from asynccrawl.store import records


def run_script(db: Connection, script: str) -> None:
    """Unlike `executescript`, this stays in the transaction."""
    for statement in script.split(";\n"):
        db.execute(statement)


def _keep_only_digests(db: Connection) -> None:
    """Also renames columns, adds doubts, takes websites to have been public, and puts titles into fingerprints."""
    db.create_function("content_digest", 1, lambda body: records.digests(records.unpack(body))[0])
    db.create_function("readers_digest", 1, lambda body: records.digests(records.unpack(body))[1])
    db.create_function("with_title", 3, records.with_title)
    run_script(
        db,
        """ALTER TABLE sources RENAME memory TO saved_state;
        ALTER TABLE sources RENAME recipe TO extraction_fingerprint;
        ALTER TABLE sources RENAME plan TO scope_fingerprint;
        ALTER TABLE sources RENAME sweep TO generation;
        ALTER TABLE sources RENAME swept TO completed;
        ALTER TABLE nodes RENAME lane TO queue;
        ALTER TABLE nodes ADD doubt TEXT;
        ALTER TABLE nodes ADD strikes INTEGER NOT NULL DEFAULT 0;
        CREATE INDEX doubted ON nodes (source) WHERE doubt IS NOT NULL;
        UPDATE sources SET saved_state = json_set(saved_state, '$.grants', json('[{"public": true}]'))
            WHERE type = 'website';
        UPDATE documents SET fingerprint = with_title(fingerprint, title, url) WHERE fingerprint IS NOT NULL;
        CREATE TABLE transformed (
            node INTEGER PRIMARY KEY, transforms TEXT NOT NULL, content BLOB NOT NULL, readers BLOB,
            dropped INTEGER NOT NULL, set_readers INTEGER NOT NULL) STRICT;
        INSERT INTO transformed SELECT node, replace(transforms, ' and permissions', ''), content_digest(body),
            readers_digest(body), dropped, transforms LIKE '% and permissions' FROM originals;
        UPDATE nodes SET version = NULL WHERE version IS NOT NULL
            AND (id IN (SELECT node FROM originals) OR source IN (SELECT id FROM sources WHERE type = 'website'));
        DROP TABLE originals""",
    )


def _extend_receipts(db: Connection) -> None:
    run_script(
        db,
        """ALTER TABLE sinks RENAME standing TO state;
        ALTER TABLE sink_notes RENAME TO receipts;
        ALTER TABLE receipts ADD withheld TEXT;
        ALTER TABLE receipts ADD permissions TEXT;
        ALTER TABLE receipts ADD since REAL""",
    )


def _add_listings(db: Connection) -> None:
    run_script(
        db,
        """CREATE TABLE listings (
            node INTEGER NOT NULL, parent INTEGER NOT NULL, listed INTEGER NOT NULL, payload TEXT NOT NULL,
            PRIMARY KEY (node, parent)) STRICT;
        CREATE INDEX listings_by_parent ON listings (parent);
        INSERT INTO listings SELECT id, parent, listed, payload FROM nodes
            WHERE listed AND payload LIKE '{%' AND reason IS NOT 'unlinked'""",
    )


def _add_families(db: Connection) -> None:
    run_script(
        db,
        """CREATE TABLE families (id INTEGER PRIMARY KEY, source INTEGER NOT NULL, name TEXT NOT NULL, rank INTEGER NOT
            NULL, patience INTEGER NOT NULL, tried INTEGER NOT NULL DEFAULT 0, yielded INTEGER NOT NULL DEFAULT 0,
            barren INTEGER NOT NULL DEFAULT 0, kept INTEGER NOT NULL DEFAULT 0, dry INTEGER NOT NULL DEFAULT 0,
            waiting INTEGER NOT NULL DEFAULT 0) STRICT;
        CREATE UNIQUE INDEX families_by_name ON families (source, name);
        CREATE INDEX waiting_families ON families (source) WHERE waiting;
        CREATE TABLE variants (node INTEGER PRIMARY KEY, source INTEGER NOT NULL, family INTEGER NOT NULL, stem TEXT
            NOT NULL, turn INTEGER NOT NULL, origin INTEGER, standing TEXT NOT NULL, due INTEGER NOT NULL DEFAULT 0)
            STRICT;
        CREATE INDEX waiting_variants ON variants (family, turn) WHERE standing = 'waiting';
        CREATE INDEX kept_variants ON variants (source, stem, turn) WHERE standing IN ('kept', 'listing');
        CREATE INDEX due_variants ON variants (source) WHERE due;
        CREATE TABLE rounds (source INTEGER PRIMARY KEY, generation INTEGER NOT NULL, horizon INTEGER NOT NULL)
            STRICT""",
    )


def erase_free_pages(db: Connection) -> None:
    """Deleted rows linger in the file and its log. This step alone runs outside a transaction, and may be repeated."""
    db.execute("PRAGMA temp_store = FILE")  # the copy that VACUUM makes is as large as the database
    db.execute("VACUUM")
    db.execute("PRAGMA temp_store = MEMORY")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _add_archive(db: Connection) -> None:
    db.execute(
        """CREATE TABLE archive (
            node INTEGER PRIMARY KEY, url TEXT NOT NULL, status INTEGER NOT NULL, fetched REAL NOT NULL, version TEXT,
            address TEXT, head BLOB NOT NULL, body BLOB NOT NULL, dom BLOB) STRICT"""
    )


def _add_run_changes(db: Connection) -> None:
    run_script(
        db,
        """ALTER TABLE runs ADD cursor INTEGER;
        CREATE TABLE run_changes (
            run INTEGER NOT NULL, change TEXT NOT NULL, node INTEGER, document TEXT, url TEXT, reason TEXT) STRICT;
        CREATE INDEX changes_by_run ON run_changes (run, change)""",
    )
    for change, path in (("deleted", "$.deletions"), ("held", "$.held")):
        db.execute(
            """INSERT INTO run_changes SELECT runs.id, ?, NULL, json_extract(value, '$.id'),
                   json_extract(value, '$.url'), json_extract(value, '$.reason') FROM runs, json_each(report, ?)""",
            (change, path),
        )


def _add_template(db: Connection) -> None:
    run_script(
        db,
        """CREATE TABLE outlines (
            node INTEGER PRIMARY KEY, marks BLOB NOT NULL, traits BLOB NOT NULL, doubts BLOB NOT NULL,
            shared BLOB NOT NULL, frame BLOB NOT NULL, dropped BLOB NOT NULL, undo BLOB NOT NULL) STRICT;
        CREATE INDEX trimmed ON outlines (node) WHERE dropped != x'';
        CREATE TABLE template (
            source INTEGER NOT NULL, section TEXT NOT NULL, mark INTEGER NOT NULL, keeper TEXT NOT NULL,
            text TEXT NOT NULL, pages INTEGER NOT NULL, overruled INTEGER NOT NULL, settled INTEGER NOT NULL) STRICT;
        CREATE INDEX template_by_keeper ON template (source, keeper)""",
    )


def _add_wide_names(db: Connection) -> None:
    run_script(db, "ALTER TABLE families ADD wide TEXT;\nCREATE INDEX families_by_wide ON families (source, wide);")


def _add_comparisons(db: Connection) -> None:
    db.execute(
        "CREATE TABLE comparisons (node INTEGER PRIMARY KEY, fingerprints BLOB NOT NULL, alike INTEGER NOT NULL) STRICT"
    )


def _add_marks(db: Connection) -> None:
    db.execute("CREATE TABLE marks (last INTEGER PRIMARY KEY, mark INTEGER NOT NULL) STRICT")
    # Not at random, or a backup from before the upgrade would seem to have another history.
    db.execute("INSERT INTO marks SELECT seq, CAST(at * 1e6 AS INTEGER) FROM changes ORDER BY seq DESC LIMIT 1")


STEPS: list[Callable[[Connection], None]] = [
    _keep_only_digests,
    erase_free_pages,
    _extend_receipts,
    _add_listings,
    _add_archive,
    _add_families,
    _add_run_changes,
    _add_template,
    _add_wide_names,
    _add_comparisons,
    _add_marks,
]
VERSION = len(STEPS) + 1
