-- What running jobs' output showed. `side` is 0 for the site's rules and 1 for the owner's watch.

-- How far the latest attempt has been read, as JSON.
CREATE TABLE readings (
    job INTEGER NOT NULL,
    side INTEGER NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (job, side)
) WITHOUT ROWID;

-- An attempt that printed progress lines.
CREATE TABLE runs (
    job INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    side INTEGER NOT NULL,
    kind INTEGER NOT NULL, -- a digest of cluster, user, name, node count, `progress` and `output`
    started INTEGER NOT NULL,
    typical REAL NOT NULL, -- seconds a step, or -1
    baseline REAL NOT NULL,
    source INTEGER NOT NULL, -- of the baseline, numbered as in daemon/output/pace.h
    slow INTEGER NOT NULL,
    healthy INTEGER NOT NULL, -- it may enter a baseline if it completes
    nodes TEXT NOT NULL,
    PRIMARY KEY (job, attempt, side)
);
CREATE INDEX runs_healthy ON runs (kind, job) WHERE healthy;
CREATE INDEX jobs_alike ON jobs (user, name, node_count) WHERE state >= 6;

-- At most 512 for a run; the columns are those of common/series.h.
CREATE TABLE steps (
    job INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    side INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    number REAL NOT NULL,
    count REAL NOT NULL,
    seconds REAL NOT NULL,
    error_ms INTEGER NOT NULL,
    at_ms INTEGER NOT NULL,
    blur_ms INTEGER NOT NULL,
    PRIMARY KEY (job, attempt, side, seq)
) WITHOUT ROWID;

-- Progress lines that named their nodes.
CREATE TABLE tasks (
    job INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    side INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    seconds REAL NOT NULL,
    nodes TEXT NOT NULL,
    PRIMARY KEY (job, attempt, side, seq)
) WITHOUT ROWID;

-- The only text from users' files. Like an action, it outlives a job that had one.
CREATE TABLE fatal_lines (
    job INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    time INTEGER NOT NULL,
    file TEXT NOT NULL,
    line TEXT NOT NULL,
    UNIQUE (job, attempt, file, line)
);

CREATE TRIGGER output_follows_jobs AFTER DELETE ON jobs BEGIN
    DELETE FROM readings WHERE job = old.job;
    DELETE FROM runs WHERE job = old.job;
    DELETE FROM steps WHERE job = old.job;
    DELETE FROM tasks WHERE job = old.job;
    DELETE FROM fatal_lines
        WHERE job = old.job AND NOT EXISTS (SELECT 1 FROM actions WHERE job = old.job);
END;
