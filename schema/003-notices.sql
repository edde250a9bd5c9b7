-- Notices that wait to be delivered: one row for each channel that carries it.
CREATE TABLE notices (
    channel TEXT NOT NULL, -- its name in the configuration
    reader TEXT NOT NULL, -- the owner, in mail to owners; otherwise ''
    topic INTEGER NOT NULL, -- numbered as in daemon/config/channels.h
    seq INTEGER NOT NULL,
    time INTEGER NOT NULL,
    -- Both are NULL in a flood, for the notices that a message has no room to show.
    line TEXT, -- for people
    json TEXT, -- for programs
    -- The rest is for warnings.
    cluster TEXT,
    id TEXT,
    job INTEGER NOT NULL,
    receipt TEXT,
    decisive INTEGER NOT NULL -- delivering this copy starts the time of warn_before
);
CREATE UNIQUE INDEX notices_in_order ON notices (channel, reader, topic, seq);

-- Clusters whose outage has been announced, and whose return has not.
CREATE TABLE announced_outages (
    cluster TEXT PRIMARY KEY
) WITHOUT ROWID;
