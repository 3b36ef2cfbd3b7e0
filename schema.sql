-- The state of one apportion job. Read it at any time, also during a run; only apportion writes it.
--
-- Public, and kept from release to release: the views `progress` and `failures`, and the columns of
-- `portion`, `sub_portion` and `package` above their "private" line. Times are UTC, in ISO 8601.

PRAGMA application_id = 1634758772; -- "appt"
PRAGMA user_version = 1;

CREATE TABLE job ( -- exactly one row
    id             INTEGER PRIMARY KEY CHECK (id = 1),
    uuid           TEXT NOT NULL,
    definition     TEXT NOT NULL, -- as a job file, with no password
    plan           TEXT,          -- JSON: columns, types and splits; NULL until all portions are stored
    selection      BLOB,          -- the user's selection, which every portion is ANDed with
    schema_version INTEGER NOT NULL DEFAULT 1, -- raised whenever a late misfit turns a column into text
    created_at     TEXT NOT NULL,
    completed_at   TEXT
) STRICT;

CREATE TABLE portion ( -- the unit of work
    id             INTEGER PRIMARY KEY CHECK (id > 0), -- in plan order
    label          TEXT NOT NULL,
    filter         TEXT NOT NULL, -- its condition, for reading; a very long one is cut short
    status         TEXT NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'running', 'done', 'failed')),
    attempts       INTEGER NOT NULL DEFAULT 0,
    rows           INTEGER NOT NULL DEFAULT 0,
    bytes          INTEGER NOT NULL DEFAULT 0,
    started_at     TEXT, -- of the latest attempt
    finished_at    TEXT,
    error          TEXT CHECK (error IS NOT NULL OR status <> 'failed'),
    -- private
    name           TEXT NOT NULL,    -- the label's part in file names
    estimated_rows INTEGER,
    nulled_misfits INTEGER NOT NULL DEFAULT 0, -- values written as NULL under --on-misfit null
    snapshot       INTEGER,          -- equal for portions that were read or rechecked in one snapshot; -1 if in several
    selection      BLOB NOT NULL     -- its exact condition: a version byte, then bincode
) STRICT;

CREATE TABLE sub_portion ( -- one combination of single values inside a portion
    portion_id INTEGER NOT NULL REFERENCES portion,
    number     INTEGER NOT NULL CHECK (number > 0),
    label      TEXT NOT NULL,
    status     TEXT NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'done')),
    -- private
    selection  BLOB NOT NULL,
    PRIMARY KEY (portion_id, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE package ( -- one published piece of a portion's output
    portion_id INTEGER NOT NULL REFERENCES portion,
    number     INTEGER NOT NULL CHECK (number > 0),
    path       TEXT NOT NULL, -- relative to the output folder
    rows       INTEGER NOT NULL,
    bytes      INTEGER NOT NULL,
    -- private
    hash       TEXT NOT NULL,    -- XXH128 of the file
    checksum   INTEGER NOT NULL, -- of the rows' keys, where rows can move between portions
    PRIMARY KEY (portion_id, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE run ( -- one process's work on the job
    id          INTEGER PRIMARY KEY,
    workers     INTEGER NOT NULL,
    started_at  TEXT NOT NULL,
    finished_at TEXT, -- NULL while it lives, and if it was killed
    outcome     TEXT CHECK (outcome IN ('complete', 'failed', 'stopped', 'killed'))
) STRICT;

CREATE TABLE attempt ( -- one try at one portion
    portion_id  INTEGER NOT NULL REFERENCES portion,
    number      INTEGER NOT NULL CHECK (number > 0),
    run_id      INTEGER NOT NULL REFERENCES run,
    worker      INTEGER NOT NULL,
    started_at  TEXT NOT NULL,
    finished_at TEXT,
    outcome     TEXT CHECK (outcome IN ('done', 'failed', 'interrupted')),
    error       TEXT,
    PRIMARY KEY (portion_id, number)
) STRICT, WITHOUT ROWID;

CREATE VIEW progress AS
SELECT count(*)                                   AS portions,
       count(*) FILTER (WHERE status = 'pending') AS pending,
       count(*) FILTER (WHERE status = 'running') AS running,
       count(*) FILTER (WHERE status = 'done')    AS done,
       count(*) FILTER (WHERE status = 'failed')  AS failed,
       coalesce(sum(rows), 0)                     AS rows,
       coalesce(sum(bytes), 0)                    AS bytes,
       1000 * count(*) FILTER (WHERE status = 'done') / max(count(*), 1) / 10.0 AS percent
FROM portion;

CREATE VIEW failures AS
SELECT id, label, attempts, finished_at, error FROM portion WHERE status = 'failed';
