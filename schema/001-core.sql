-- Times are UTC epoch seconds unless a column says otherwise. A clock is a value, in milliseconds,
-- of the cluster's counter of observed time. States and verdicts are numbered as in common/job.h.

CREATE TABLE clusters (
    name TEXT PRIMARY KEY,
    clock INTEGER NOT NULL,
    polled INTEGER NOT NULL -- the last good poll, in epoch milliseconds
) WITHOUT ROWID;

CREATE TABLE outages (
    cluster TEXT NOT NULL,
    ended INTEGER NOT NULL,
    clock INTEGER NOT NULL,
    length INTEGER NOT NULL, -- milliseconds
    error TEXT NOT NULL
);

-- A change of reason alone is not written here: for a live job, its last change has the say.
CREATE TABLE jobs (
    job INTEGER PRIMARY KEY,
    cluster TEXT NOT NULL,
    id TEXT NOT NULL,
    user TEXT NOT NULL,
    uid INTEGER NOT NULL,
    state INTEGER NOT NULL,
    name TEXT NOT NULL,
    workdir TEXT NOT NULL,
    labels TEXT,
    closed INTEGER NOT NULL, -- when it was seen to end, or 0
    live INTEGER NOT NULL, -- the daemon holds it in memory
    dissolved INTEGER NOT NULL, -- a range whose tasks all have records of their own
    family INTEGER NOT NULL, -- the first job of its group, or itself
    group_id TEXT NOT NULL,
    task INTEGER NOT NULL,
    tasks TEXT NOT NULL,
    leader TEXT NOT NULL,
    protected TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    account TEXT NOT NULL,
    queue TEXT NOT NULL,
    qos TEXT NOT NULL,
    native_state TEXT NOT NULL,
    cancelled_by TEXT NOT NULL,
    submitted INTEGER NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    time_limit INTEGER NOT NULL,
    exit_code INTEGER NOT NULL, -- -1 if not known
    node_count INTEGER NOT NULL,
    nodes TEXT NOT NULL,
    stdout TEXT NOT NULL,
    stderr TEXT NOT NULL,
    reason TEXT NOT NULL,
    detail TEXT NOT NULL,
    verdict INTEGER NOT NULL,
    evidence TEXT NOT NULL,
    watch TEXT,
    exempt TEXT,
    findings TEXT,
    docket TEXT, -- what has been recorded, warned of and tried in this attempt
    claim TEXT, -- the sentence for a job that qwarden cancelled
    claimed_running INTEGER NOT NULL
);
CREATE INDEX jobs_by_id ON jobs (id);
CREATE INDEX jobs_by_group ON jobs (group_id) WHERE group_id <> '';
CREATE INDEX jobs_by_end ON jobs (closed) WHERE NOT live;
CREATE INDEX jobs_live ON jobs (job) WHERE live;
CREATE INDEX jobs_labelled ON jobs (job) WHERE labels IS NOT NULL;

CREATE TABLE reasons (
    reason INTEGER PRIMARY KEY,
    code TEXT NOT NULL UNIQUE
);

CREATE TABLE changes (
    seq INTEGER PRIMARY KEY,
    job INTEGER NOT NULL,
    time INTEGER NOT NULL,
    clock INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    state INTEGER NOT NULL,
    reason INTEGER NOT NULL,
    verdict INTEGER NOT NULL,
    expected_start INTEGER NOT NULL,
    quiet INTEGER NOT NULL -- only expected_start changed: kept for the clocks, and not shown
);
CREATE INDEX changes_by_job ON changes (job);

-- The highest numbers that pruning has removed, so that none is used twice.
CREATE TABLE pruned (
    seq INTEGER NOT NULL,
    job INTEGER NOT NULL
);
INSERT INTO pruned VALUES (0, 0);

CREATE TABLE actions (
    seq INTEGER PRIMARY KEY,
    job INTEGER NOT NULL,
    time INTEGER NOT NULL,
    clock INTEGER NOT NULL,
    cluster TEXT NOT NULL,
    id TEXT NOT NULL,
    group_id TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    user TEXT NOT NULL,
    uid INTEGER NOT NULL,
    name TEXT NOT NULL,
    running INTEGER NOT NULL,
    policy TEXT NOT NULL,
    policy_values TEXT NOT NULL,
    rule TEXT NOT NULL,
    rule_limit INTEGER NOT NULL, -- milliseconds
    elapsed INTEGER NOT NULL, -- milliseconds
    action TEXT NOT NULL,
    evidence TEXT NOT NULL,
    outcome TEXT NOT NULL,
    note TEXT NOT NULL,
    tries INTEGER NOT NULL,
    accepted INTEGER NOT NULL, -- the scheduler took the last try
    released INTEGER NOT NULL, -- approved past the breaker
    settled INTEGER NOT NULL
);
CREATE INDEX actions_by_job ON actions (job);
CREATE INDEX actions_by_id ON actions (id);
CREATE INDEX actions_by_group ON actions (group_id) WHERE group_id <> '';
CREATE INDEX actions_by_time ON actions (time);
CREATE INDEX actions_by_user ON actions (user, time);
CREATE INDEX actions_tried ON actions (cluster, clock) WHERE tries > 0;

-- Each action's own copy of its job's latest changes, which pruning leaves alone.
CREATE TABLE action_changes (
    action INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    time INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    state INTEGER NOT NULL,
    reason INTEGER NOT NULL,
    verdict INTEGER NOT NULL,
    PRIMARY KEY (action, seq)
) WITHOUT ROWID;

CREATE TABLE unbound_watches (
    id TEXT NOT NULL,
    uid INTEGER NOT NULL,
    cluster TEXT NOT NULL, -- '' for any
    user TEXT NOT NULL,
    submitted_after INTEGER NOT NULL, -- the bounds of the job that it can mean
    submitted_before INTEGER NOT NULL,
    watch TEXT,
    labels TEXT,
    PRIMARY KEY (id, uid, cluster)
) WITHOUT ROWID;

CREATE TABLE pauses (
    cluster TEXT PRIMARY KEY, -- '' for all
    user TEXT NOT NULL,
    time INTEGER NOT NULL,
    until INTEGER NOT NULL, -- 0 for no end
    note TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE breakers (
    cluster TEXT NOT NULL,
    policy TEXT NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (cluster, policy)
) WITHOUT ROWID;
