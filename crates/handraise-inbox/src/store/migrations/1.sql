-- One row. A reader that has seen these numbers has seen everything.
CREATE TABLE counters (
    revision    BIGINT NOT NULL,
    credentials BIGINT NOT NULL,
    prunes      BIGINT NOT NULL
);
INSERT INTO counters VALUES (0, 0, 0);

-- Large columns come last, so that SQLite reads the rest without them.
CREATE TABLE requests (
    id           TEXT   NOT NULL PRIMARY KEY,
    arrival      BIGINT NOT NULL, -- orders the requests of one microsecond
    revision     BIGINT NOT NULL, -- the counter at its last change
    status       TEXT   NOT NULL,
    asked_at     BIGINT NOT NULL,
    settled_at   BIGINT,
    expires_at   BIGINT,
    defaults     BIGINT NOT NULL, -- whether its deadline takes the recommendations
    collected    BIGINT NOT NULL,
    awaited      BIGINT NOT NULL, -- whether an asker has waited for it
    stopped      BIGINT NOT NULL,
    left_at      BIGINT,          -- when its asker left, for a minute after
    content_hash TEXT   NOT NULL,
    key_hash     TEXT,
    memory_hash  TEXT,            -- set while its answer is remembered
    agent        TEXT   NOT NULL,
    project      TEXT   NOT NULL,
    conversation TEXT,
    machine      TEXT,
    folder       TEXT,
    branch       TEXT,
    words        TEXT   NOT NULL, -- what a search looks in
    superseded   TEXT,
    result       TEXT   NOT NULL,
    request      TEXT   NOT NULL,
    sent         TEXT   NOT NULL
);
CREATE INDEX requests_by_revision ON requests (revision);
CREATE INDEX requests_by_age ON requests (asked_at, arrival);
CREATE INDEX requests_pending ON requests (asked_at, arrival) WHERE status = 'pending';
CREATE INDEX requests_pending_by_agent ON requests (agent, asked_at, arrival) WHERE status = 'pending';
-- With `status`, so that a history is counted without reading its rows.
CREATE INDEX requests_settled ON requests (settled_at, arrival, status) WHERE settled_at IS NOT NULL;
CREATE INDEX requests_due ON requests (expires_at) WHERE status = 'pending' AND expires_at IS NOT NULL;
CREATE INDEX requests_just_left ON requests (left_at) WHERE left_at IS NOT NULL;
CREATE INDEX requests_joinable ON requests (content_hash) WHERE collected = 0;
CREATE INDEX requests_by_conversation ON requests (conversation, asked_at, arrival) WHERE conversation IS NOT NULL;
CREATE UNIQUE INDEX requests_by_key ON requests (key_hash) WHERE key_hash IS NOT NULL;
CREATE INDEX requests_remembered ON requests (memory_hash) WHERE memory_hash IS NOT NULL;

CREATE TABLE drafts (
    request_id TEXT NOT NULL,
    person     TEXT NOT NULL,
    answer     TEXT NOT NULL,
    PRIMARY KEY (request_id, person)
);

CREATE TABLE memos (
    request_id TEXT NOT NULL,
    name       TEXT NOT NULL,
    value      TEXT NOT NULL,
    PRIMARY KEY (request_id, name)
);
CREATE INDEX memos_by_name ON memos (name);

CREATE TABLE credentials (
    hash       TEXT   NOT NULL PRIMARY KEY,
    name       TEXT   NOT NULL,
    role       TEXT   NOT NULL,
    kind       TEXT   NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT
);
CREATE UNIQUE INDEX credentials_one_token_a_name ON credentials (name) WHERE kind = 'token';

-- Sessions, surfaces and claims. A row counts only while its process is alive.
CREATE TABLE holders (
    id      TEXT   NOT NULL PRIMARY KEY,
    process BIGINT NOT NULL,
    kind    TEXT   NOT NULL,
    name    TEXT   NOT NULL
);
CREATE INDEX holders_by_name ON holders (kind, name);
CREATE INDEX holders_by_process ON holders (process);

CREATE TABLE askers (
    request_id TEXT NOT NULL,
    session    TEXT NOT NULL,
    PRIMARY KEY (request_id, session)
);
CREATE INDEX askers_by_session ON askers (session);
