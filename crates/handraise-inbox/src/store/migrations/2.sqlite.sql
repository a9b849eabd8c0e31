CREATE TRIGGER tally_asked AFTER INSERT ON requests WHEN NEW.status = 'pending' BEGIN
    INSERT INTO tallies SELECT NEW.agent, 0 WHERE NOT EXISTS (SELECT 1 FROM tallies WHERE agent = NEW.agent);
    UPDATE tallies SET pending = pending + 1 WHERE agent = NEW.agent;
END;
CREATE TRIGGER tally_settled AFTER UPDATE OF status ON requests
WHEN OLD.status = 'pending' AND NEW.status <> 'pending' BEGIN
    UPDATE tallies SET pending = pending - 1 WHERE agent = OLD.agent;
END;
CREATE TRIGGER tally_removed AFTER DELETE ON requests WHEN OLD.status = 'pending' BEGIN
    UPDATE tallies SET pending = pending - 1 WHERE agent = OLD.agent;
END;
