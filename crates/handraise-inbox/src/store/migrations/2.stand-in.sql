-- These live in one connection's memory, and hide the file's tables of the same names.
CREATE TEMP VIEW requests AS SELECT *, NULL AS rule FROM main.requests;
CREATE TEMP VIEW credentials AS SELECT *, NULL AS project, 0 AS from_token FROM main.credentials;
CREATE TEMP TABLE files (request_id);
CREATE TEMP TABLE traces (request_id, removed_at, trace);
