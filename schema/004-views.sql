-- One row for each good poll, oldest first. A poll that does not follow a good one has the clock of
-- the row before it. Replay judges at these moments, and pruning measures age by them.
CREATE TABLE polls (
    poll INTEGER PRIMARY KEY,
    cluster TEXT NOT NULL,
    clock INTEGER NOT NULL,
    time INTEGER NOT NULL,
    seq INTEGER NOT NULL -- the last change before it
);
CREATE TRIGGER clusters_polled AFTER INSERT ON clusters BEGIN
    INSERT INTO polls (cluster, clock, time, seq)
    SELECT new.name, new.clock, new.polled / 1000,
           max(pruned.seq, ifnull((SELECT max(seq) FROM changes), 0))
    FROM pruned;
END;

CREATE TABLE states (
    state INTEGER PRIMARY KEY,
    name TEXT NOT NULL
);
INSERT INTO states VALUES
    (0, 'unseen'), (1, 'pending'), (2, 'starting'), (3, 'running'), (4, 'suspended'),
    (5, 'unknown'), (6, 'completed'), (7, 'failed'), (8, 'timeout'), (9, 'interrupted'),
    (10, 'cancelled'), (11, 'lost');

CREATE TABLE verdicts (
    verdict INTEGER PRIMARY KEY,
    name TEXT NOT NULL
);
INSERT INTO verdicts VALUES
    (1, 'queued'), (2, 'waiting'), (3, 'transient'), (4, 'blocked'), (5, 'doomed');

-- The views are for people, and docs/history.md describes them. Later formats only add columns.

CREATE VIEW v_jobs AS
SELECT j.job, j.cluster, j.id, nullif(j.group_id, '') AS group_id, nullif(j.tasks, '') AS tasks,
       j.attempt, j.user, nullif(j.account, '') AS account, nullif(j.queue, '') AS queue,
       nullif(j.qos, '') AS qos, nullif(j.name, '') AS name, nullif(j.workdir, '') AS workdir,
       s.name AS state, nullif(ifnull(r.code, j.reason), '') AS reason, v.name AS verdict,
       CASE WHEN c.seq IS NULL OR r.code = j.reason AND c.verdict = j.verdict
            THEN nullif(j.evidence, '') END AS evidence,
       nullif(j.submitted, 0) AS submitted, nullif(j.started, 0) AS started,
       nullif(j.ended, 0) AS ended, nullif(j.time_limit, 0) AS time_limit,
       nullif(j.exit_code, -1) AS exit_code, nullif(j.nodes, '') AS nodes,
       nullif(j.node_count, 0) AS node_count, j.labels, j.claim AS cancelled_because
FROM jobs j
LEFT JOIN changes c ON c.seq = (SELECT max(seq) FROM changes WHERE job = j.job)
LEFT JOIN reasons r ON r.reason = c.reason
LEFT JOIN states s ON s.state = j.state
LEFT JOIN verdicts v ON v.verdict = ifnull(c.verdict, j.verdict)
WHERE NOT j.dissolved;

CREATE VIEW v_history AS
SELECT c.seq, c.job, j.cluster, j.id, j.user, c.time, c.clock / 1000.0 AS clock, c.attempt,
       s.name AS state, nullif(r.code, '') AS reason, v.name AS verdict
FROM changes c
JOIN jobs j ON j.job = c.job
LEFT JOIN reasons r ON r.reason = c.reason
LEFT JOIN states s ON s.state = c.state
LEFT JOIN verdicts v ON v.verdict = c.verdict
WHERE NOT c.quiet;

CREATE VIEW v_actions AS
SELECT seq AS number, job, time, cluster, id, attempt, user, nullif(name, '') AS name, policy,
       policy_values, rule, rule_limit / 1000.0 AS rule_limit, elapsed / 1000.0 AS elapsed, action,
       nullif(evidence, '') AS evidence, outcome, nullif(note, '') AS note, tries,
       nullif(settled, 0) AS settled
FROM actions;

CREATE VIEW v_action_history AS
SELECT c.action AS number, c.seq, c.time, c.attempt, s.name AS state,
       nullif(r.code, '') AS reason, v.name AS verdict
FROM action_changes c
LEFT JOIN reasons r ON r.reason = c.reason
LEFT JOIN states s ON s.state = c.state
LEFT JOIN verdicts v ON v.verdict = c.verdict;

CREATE VIEW v_outages AS
SELECT cluster, ended, length / 1000.0 AS length, error FROM outages;
