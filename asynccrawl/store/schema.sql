CREATE TABLE sources (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    name       TEXT NOT NULL UNIQUE,
    type       TEXT NOT NULL,
    url        TEXT,
    settings   TEXT NOT NULL,               -- JSON: what differs from the defaults; secrets only as references
    exclusions TEXT NOT NULL DEFAULT '[]',  -- JSON: added by the exclude command
    saved_state TEXT NOT NULL DEFAULT '{}', -- JSON: a SourceState
    extraction_fingerprint TEXT,            -- of the settings that decide what a node's document is
    -- A generation is one pass over the source. It takes the id of its first run, and later runs may resume it.
    generation INTEGER NOT NULL DEFAULT 0,
    scope_fingerprint TEXT,                 -- of the settings that decide what it covers; NULL unless it can be resumed
    rebuilding INTEGER NOT NULL DEFAULT 0,
    fresh_from INTEGER,                     -- nodes read in this generation or later need not be read again yet
    completed  INTEGER NOT NULL DEFAULT 0   -- the last finished generation that tried to reach every node
) STRICT;

CREATE TABLE runs (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    source  INTEGER NOT NULL,
    mode    TEXT NOT NULL,                  -- full, quick, incremental, discover, extract or only
    started REAL NOT NULL,
    updated REAL NOT NULL,
    status  TEXT,                           -- NULL while it runs, and if it was killed
    report  TEXT NOT NULL DEFAULT '{}',     -- JSON, kept current
    cursor  INTEGER                         -- where the change log stood at its start
) STRICT;
CREATE INDEX runs_by_source ON runs (source);

-- What the recent runs did to which documents.
CREATE TABLE run_changes (
    run      INTEGER NOT NULL,
    change   TEXT NOT NULL,                 -- added, updated, deleted, held or approved
    node     INTEGER,                       -- of one added or updated. The others have the rest
    document TEXT,
    url      TEXT,
    reason   TEXT
) STRICT;
CREATE INDEX changes_by_run ON run_changes (run, change);

CREATE TABLE nodes (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    source  INTEGER NOT NULL,
    key     TEXT NOT NULL,                  -- '' is the root
    url     TEXT,
    kind    TEXT NOT NULL,
    queue   TEXT NOT NULL,                  -- queues are served side by side: a website has one a host
    parent  INTEGER,
    depth   INTEGER NOT NULL,
    born    INTEGER NOT NULL,               -- the generation that first saw it
    reached INTEGER NOT NULL DEFAULT 0,     -- the last generation that found a route to it
    listed  INTEGER NOT NULL DEFAULT 0,     -- the last generation that gave it a payload
    visited INTEGER NOT NULL DEFAULT 0,     -- the last generation that read it
    pending INTEGER NOT NULL DEFAULT 0,
    gone    INTEGER NOT NULL DEFAULT 0,     -- there is evidence that its document should be deleted
    checked REAL,                           -- when it was last read
    state   TEXT NOT NULL DEFAULT 'pending',
    reason  TEXT,
    detail  TEXT,
    version TEXT,                           -- lets the source tell that it is unchanged
    cursor  TEXT,                           -- where its listing goes on
    payload TEXT,                           -- what its parent said about it
    doubt   TEXT,                           -- names its last answer, if that was not believed
    strikes INTEGER NOT NULL DEFAULT 0      -- the runs in a row that gave that answer
) STRICT;
CREATE UNIQUE INDEX nodes_by_key ON nodes (source, key);
CREATE INDEX frontier ON nodes (source, queue, depth) WHERE pending;
CREATE INDEX listed_by_parent ON nodes (parent) WHERE listed;
CREATE INDEX doubted ON nodes (source) WHERE doubt IS NOT NULL;

CREATE TABLE edges (
    node     INTEGER NOT NULL,
    edge     INTEGER NOT NULL,
    followed INTEGER NOT NULL,              -- the last generation that went along them
    targets  BLOB NOT NULL                  -- node ids, 32 bits each, little-endian
) STRICT;
CREATE INDEX edges_by_node ON edges (node);

-- What each parent says of a child: of any in a custom source, which inherits from them all, and of a recording.
CREATE TABLE listings (
    node    INTEGER NOT NULL,
    parent  INTEGER NOT NULL,
    listed  INTEGER NOT NULL,               -- the last generation in which this parent listed it
    payload TEXT NOT NULL,
    PRIMARY KEY (node, parent)
) STRICT;
CREATE INDEX listings_by_parent ON listings (parent);

CREATE TABLE documents (
    node         INTEGER PRIMARY KEY,
    source       INTEGER NOT NULL,
    id           TEXT NOT NULL,
    url          TEXT,
    title        TEXT NOT NULL,
    mime_type    TEXT NOT NULL,
    digest       BLOB NOT NULL,             -- of every exported field but depth
    fingerprint  BLOB,                      -- of title, text and permissions; NULL for no text
    size         INTEGER NOT NULL,          -- characters of text
    canonical    TEXT,                      -- the key of the node that it says it is a copy of
    duplicate_of INTEGER,                   -- a duplicate is kept, unpublished, so that it can take over, and
                                            -- one that is withheld as a variant names itself
    since        INTEGER NOT NULL,          -- the run that published it
    body         BLOB NOT NULL              -- the document as JSON, compressed with Zstandard
) STRICT;
CREATE INDEX documents_by_text ON documents (source, fingerprint, duplicate_of, since);
CREATE INDEX copies ON documents (node) WHERE duplicate_of IS NOT NULL;
CREATE INDEX documents_with_canonical ON documents (source) WHERE canonical IS NOT NULL;

-- How a page last compared with its canonical.
CREATE TABLE comparisons (
    node         INTEGER PRIMARY KEY,
    fingerprints BLOB NOT NULL,             -- its own, then the canonical's
    alike        INTEGER NOT NULL
) STRICT;

-- Digests of what a source's transforms were given. The text itself is never kept, since they may have redacted it.
CREATE TABLE transformed (
    node        INTEGER PRIMARY KEY,
    transforms  TEXT NOT NULL,              -- their names
    content     BLOB NOT NULL,
    readers     BLOB,                       -- NULL if the stored document's have been narrowed since
    dropped     INTEGER NOT NULL,
    set_readers INTEGER NOT NULL            -- they gave the document permissions of their own
) STRICT;

-- The answers of the sources that keep an archive.
CREATE TABLE archive (
    node    INTEGER PRIMARY KEY,
    url     TEXT NOT NULL,
    status  INTEGER NOT NULL,
    fetched REAL NOT NULL,
    version TEXT,                           -- like a node's, but it outlasts a change of the extraction settings
    address TEXT,                           -- of a rendered page, what the address bar showed
    head    BLOB NOT NULL,                  -- headers, one a line
    body    BLOB NOT NULL,                  -- compressed with Zstandard
    dom     BLOB                            -- of a rendered page, the HTML that its scripts made; compressed too
) STRICT;

-- Families of URLs that may be variants of other pages, and their members.
CREATE TABLE families (
    id       INTEGER PRIMARY KEY,
    source   INTEGER NOT NULL,
    name     TEXT NOT NULL,                 -- such as /shop?colour=*&sort=*
    rank     INTEGER NOT NULL,              -- lower ones are tried first
    patience INTEGER NOT NULL,              -- how many barren pages in a row stop it, before it has yielded
    tried    INTEGER NOT NULL DEFAULT 0,
    yielded  INTEGER NOT NULL DEFAULT 0,    -- pages that brought new text or links
    barren   INTEGER NOT NULL DEFAULT 0,    -- pages that brought neither
    kept     INTEGER NOT NULL DEFAULT 0,    -- pages with text of their own
    dry      INTEGER NOT NULL DEFAULT 0,    -- barren pages since the last yield
    waiting  INTEGER NOT NULL DEFAULT 0,    -- it may have members to send
    wide     TEXT                           -- the name that would take in the pages beside its own
) STRICT;
CREATE INDEX families_by_wide ON families (source, wide);
CREATE UNIQUE INDEX families_by_name ON families (source, name);
CREATE INDEX waiting_families ON families (source) WHERE waiting;

CREATE TABLE variants (
    node     INTEGER PRIMARY KEY,
    source   INTEGER NOT NULL,
    family   INTEGER NOT NULL,
    stem     TEXT NOT NULL,                 -- the path of the page that it varies
    turn     INTEGER NOT NULL,              -- its place in the family's order
    origin   INTEGER,                       -- the last page on its route that was not barren
    standing TEXT NOT NULL,                 -- see families.py
    due      INTEGER NOT NULL DEFAULT 0     -- it is to be judged once it has been visited
) STRICT;
CREATE INDEX waiting_variants ON variants (family, turn) WHERE standing = 'waiting';
CREATE INDEX kept_variants ON variants (source, stem, turn) WHERE standing IN ('kept', 'listing');
CREATE INDEX due_variants ON variants (source) WHERE due;

CREATE TABLE rounds (
    source     INTEGER PRIMARY KEY,
    generation INTEGER NOT NULL,
    horizon    INTEGER NOT NULL             -- the last node that there was at the latest round
) STRICT;

-- The blocks at the ends of each page of a website. extraction/template/outline.py describes the columns.
CREATE TABLE outlines (
    node    INTEGER PRIMARY KEY,
    marks   BLOB NOT NULL,
    traits  BLOB NOT NULL,
    doubts  BLOB NOT NULL,
    shared  BLOB NOT NULL,
    frame   BLOB NOT NULL,
    dropped BLOB NOT NULL,
    undo    BLOB NOT NULL
) STRICT;
CREATE INDEX trimmed ON outlines (node) WHERE dropped != x'';

-- The blocks that most pages of a website, or of a section, share. template.py describes the columns.
CREATE TABLE template (
    source    INTEGER NOT NULL,
    section   TEXT NOT NULL,
    mark      INTEGER NOT NULL,
    keeper    TEXT NOT NULL,
    text      TEXT NOT NULL,
    pages     INTEGER NOT NULL,
    overruled INTEGER NOT NULL,
    settled   INTEGER NOT NULL
) STRICT;
CREATE INDEX template_by_keeper ON template (source, keeper);

-- Each document's latest change.
CREATE TABLE changes (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    document TEXT NOT NULL UNIQUE,
    source   TEXT NOT NULL,
    url      TEXT,
    node     INTEGER,                       -- NULL for a deletion
    added    INTEGER,                       -- the seq that added it, if this change is an update
    at       REAL NOT NULL
) STRICT;

-- A random number for each stretch of the log. A restored backup gives out the same seqs again, but with other marks.
CREATE TABLE marks (last INTEGER PRIMARY KEY, mark INTEGER NOT NULL) STRICT;

CREATE TABLE cursors (consumer TEXT PRIMARY KEY, seq INTEGER NOT NULL, updated REAL NOT NULL) STRICT;

-- What each sink points at and was last sent. Its cursor is the consumer 'sink:NAME'.
CREATE TABLE sinks (name TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;

-- The documents behind a sink's cursor that a later push may have to send again.
CREATE TABLE receipts (
    sink        TEXT NOT NULL,
    document    TEXT NOT NULL,
    restricted  INTEGER NOT NULL,
    unembedded  INTEGER NOT NULL,           -- how many of its paragraphs went without a vector
    due         INTEGER NOT NULL,           -- it must be sent again
    rejected    TEXT,                       -- what the sink said
    withheld    TEXT,                       -- why the sink could not enforce its permissions
    permissions TEXT,                       -- digest of those of the sink's copy, if that is known to be restricted
    since       REAL,                       -- when it became due
    PRIMARY KEY (sink, document)
) STRICT, WITHOUT ROWID;

-- Lets what is derived from this database tell it from others.
CREATE TABLE identity (id TEXT NOT NULL) STRICT;
INSERT INTO identity VALUES (lower(hex(randomblob(16))));
