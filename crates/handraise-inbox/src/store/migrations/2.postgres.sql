-- A writer takes any of the agent's rows that is free, or else adds one, and so never waits.
CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    asker  TEXT COLLATE "C" := coalesce(NEW.agent, OLD.agent);
    change BIGINT := CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END;
    free   CURSOR FOR SELECT FROM handraise.tallies WHERE agent = asker FOR UPDATE SKIP LOCKED;
BEGIN
    FOR found_row IN free LOOP
        UPDATE handraise.tallies SET pending = pending + change WHERE CURRENT OF free;
        RETURN NULL;
    END LOOP;
    INSERT INTO handraise.tallies VALUES (asker, change);
    RETURN NULL;
END $$;
CREATE TRIGGER tally_asked AFTER INSERT ON requests
    FOR EACH ROW WHEN (NEW.status = 'pending') EXECUTE FUNCTION tally();
CREATE TRIGGER tally_settled AFTER UPDATE OF status ON requests
    FOR EACH ROW WHEN (OLD.status = 'pending' AND NEW.status <> 'pending') EXECUTE FUNCTION tally();
CREATE TRIGGER tally_removed AFTER DELETE ON requests
    FOR EACH ROW WHEN (OLD.status = 'pending') EXECUTE FUNCTION tally();

-- Revisions are now transactions' ids. A process of version 1 that is still running would number
-- its changes so that nobody saw them, so it meets this error instead.
DROP TABLE counters;
CREATE FUNCTION outdated() RETURNS BIGINT LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'a later handraise has upgraded this inbox: upgrade handraise, and start it again';
END $$;
CREATE VIEW counters AS SELECT outdated() AS revision, outdated() AS credentials, outdated() AS prunes;
CREATE RULE outdated AS ON UPDATE TO counters DO INSTEAD SELECT outdated();

-- Whether a project fits a glob, as `Glob::matches` says. A NUL or a U+0001 is stored as two
-- characters, which must count as one.
CREATE FUNCTION fits(project TEXT, glob TEXT) RETURNS BOOLEAN LANGUAGE sql IMMUTABLE AS $$
    SELECT regexp_replace(project, chr(1) || '.', chr(1), 'g')
        LIKE translate(replace(replace(replace(glob, '!', '!!'), '%', '!%'), '_', '!_'), '*?', '%_') ESCAPE '!'
$$;

-- The keys of sealed secrets. An inbox in a folder keeps them in files.
CREATE TABLE secret_keys (
    request_id TEXT NOT NULL,
    name       TEXT NOT NULL,
    key        TEXT NOT NULL,
    PRIMARY KEY (request_id, name)
);
