CREATE TABLE jobs (
    id          TEXT PRIMARY KEY,
    kind        TEXT NOT NULL,              -- crawl or batch
    status      TEXT NOT NULL,              -- scraping, completed, failed or cancelled
    expires     REAL NOT NULL,
    warning     TEXT NOT NULL,
    has_secrets INTEGER NOT NULL,           -- it was given headers that are not stored
    error       TEXT,
    cursor      INTEGER NOT NULL DEFAULT 0, -- in the change log of a crawl's own database
    idempotency TEXT UNIQUE
) STRICT;

CREATE TABLE requests (job TEXT PRIMARY KEY, body BLOB NOT NULL) STRICT;

CREATE TABLE results (
    seq  INTEGER PRIMARY KEY AUTOINCREMENT,
    job  TEXT NOT NULL,
    item TEXT NOT NULL,                     -- a document's id, or a URL's place in its batch
    body BLOB NOT NULL,                     -- JSON, compressed with Zstandard
    UNIQUE (job, item)
) STRICT;
CREATE INDEX results_in_order ON results (job);

CREATE TABLE errors (
    job    TEXT NOT NULL,
    item   TEXT NOT NULL,
    url    TEXT NOT NULL,
    reason TEXT NOT NULL,
    detail TEXT NOT NULL,
    UNIQUE (job, item)
) STRICT;
