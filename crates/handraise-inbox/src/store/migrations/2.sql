-- One row, which counts the rare changes that leave no revision on a request.
CREATE TABLE epochs (
    credentials BIGINT NOT NULL,
    resets      BIGINT NOT NULL,
    checks      BIGINT NOT NULL -- what a health check writes
);
INSERT INTO epochs VALUES (0, 0, 0);

-- The sum of an agent's rows is the number of its pending requests. Triggers keep them.
CREATE TABLE tallies (
    agent   TEXT   NOT NULL,
    pending BIGINT NOT NULL
);
CREATE INDEX tallies_by_agent ON tallies (agent);
INSERT INTO tallies SELECT agent, count(*) FROM requests WHERE status = 'pending' GROUP BY agent;

-- What a list shows of a large request, while that has this status.
CREATE TABLE briefs (
    request_id TEXT NOT NULL PRIMARY KEY,
    status     TEXT NOT NULL,
    brief      TEXT NOT NULL
);

-- The glob of the projects that a credential is limited to, and whether a token made this link or cookie.
ALTER TABLE credentials ADD COLUMN project TEXT;
ALTER TABLE credentials ADD COLUMN from_token BIGINT NOT NULL DEFAULT 0;

-- A claim lapses when its process is frozen, and so stops renewing it.
ALTER TABLE holders ADD COLUMN renewed_at BIGINT;

-- Whether the request says that its asker waits, so that a query can tell "ahead" from "gone".
ALTER TABLE requests ADD COLUMN waits BIGINT NOT NULL DEFAULT 1;
UPDATE requests SET waits = 0 WHERE status = 'pending' AND request LIKE '%"wait":false}';

-- Whether its asker is given other agents' remembered answers, which may then replace its own.
ALTER TABLE requests ADD COLUMN shares_memory BIGINT NOT NULL DEFAULT 0;

-- The browsers that take Web Push. A row counts only while its cookie is valid.
CREATE TABLE devices (
    cookie       TEXT   NOT NULL PRIMARY KEY, -- its hash in `credentials`
    added_at     BIGINT NOT NULL,
    endpoint     TEXT   NOT NULL,
    subscription TEXT   NOT NULL
);

-- At most one row, with the private key that signs pushes.
CREATE TABLE push_key (
    id  BIGINT NOT NULL PRIMARY KEY,
    key TEXT   NOT NULL
);

-- The files of a request: those of its call and its answer, and while it is pending any uploads.
CREATE TABLE files (
    request_id TEXT   NOT NULL,
    id         TEXT   NOT NULL,
    name       TEXT   NOT NULL,
    media_type TEXT   NOT NULL,
    size       BIGINT NOT NULL,
    data       TEXT   NOT NULL, -- in base64
    PRIMARY KEY (request_id, id)
);

-- The secrets of an answer until it is collected. They cannot be read without the key of this name.
CREATE TABLE secrets (
    request_id TEXT NOT NULL PRIMARY KEY,
    key_name   TEXT NOT NULL,
    sealed     TEXT NOT NULL
);

-- The rule that it is under, as it was stamped when it was asked. Its votes are in its result.
ALTER TABLE requests ADD COLUMN rule TEXT;

-- Whom a pending request under a rule awaits, and from when. Only queries read this, and it decides nothing.
CREATE TABLE voters (
    request_id TEXT   NOT NULL,
    name       TEXT   NOT NULL,
    since      BIGINT NOT NULL,
    PRIMARY KEY (request_id, name)
);
CREATE INDEX voters_by_name ON voters (name);

-- What is left of removed approvals under a rule. A restored request can be removed a second time.
CREATE TABLE traces (
    request_id TEXT   NOT NULL,
    removed_at BIGINT NOT NULL,
    trace      TEXT   NOT NULL,
    PRIMARY KEY (removed_at, request_id)
);
