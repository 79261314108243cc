CREATE TABLE state (
    cursor   INTEGER NOT NULL,              -- in the database's change log
    model    INTEGER,                       -- the last one trained
    revision INTEGER NOT NULL,              -- rises whenever paragraphs or vectors change
    mark     INTEGER NOT NULL DEFAULT 0     -- the log's, at the cursor
) STRICT;
INSERT INTO state VALUES (0, NULL, 0, 0);

-- What filters look at, kept narrow because every candidate is checked against it.
CREATE TABLE documents (
    number      INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    seq         INTEGER NOT NULL,           -- the change that made it so
    source      TEXT NOT NULL,
    language    TEXT,
    mime_type   TEXT NOT NULL,
    permissions BLOB                        -- JSON; NULL if nobody is kept out
) STRICT;

CREATE TABLE details (
    number INTEGER PRIMARY KEY,
    facets TEXT NOT NULL,                   -- the metadata, a line for each key and value
    body   BLOB NOT NULL                    -- the document as JSON, without its paragraphs
) STRICT;

CREATE TABLE paragraphs (
    id   INTEGER PRIMARY KEY,               -- its document's number in the high bits, its position in the low
    text BLOB,                              -- digest of what is embedded; NULL if there is nothing
    body BLOB NOT NULL                      -- JSON
) STRICT;
CREATE INDEX paragraphs_by_text ON paragraphs (text);

-- A row for each paragraph, with the same id.
CREATE VIRTUAL TABLE words USING fts5 (title, headings, text, metadata, tokenize = "{tokenizer}");

CREATE TABLE models (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    fingerprint TEXT NOT NULL UNIQUE,
    dimensions  INTEGER NOT NULL,
    settings    BLOB NOT NULL,              -- JSON; a key only as a reference
    training    BLOB                        -- JSON: the report of its last training
) STRICT;

-- A vector outlives its paragraph, since the text may come back.
CREATE TABLE vectors (model INTEGER NOT NULL, text BLOB NOT NULL, vector BLOB NOT NULL) STRICT;
CREATE UNIQUE INDEX vectors_by_text ON vectors (model, text);
