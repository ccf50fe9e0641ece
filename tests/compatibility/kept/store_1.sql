-- A database as schema version 1 wrote it. Never change this file.
BEGIN TRANSACTION;
CREATE TABLE rewright_clarifications (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	user_id VARCHAR(200) NOT NULL,
	session_id VARCHAR(200) NOT NULL,
	created_at DATETIME NOT NULL,
	question JSON NOT NULL
);
INSERT INTO "rewright_clarifications" VALUES(1,'ana','s','2026-12-25 20:36:12.793221','{"clarification_id": "c1", "options": [{"option_id": "1", "label": "Grants", "description": "d", "example_query": "List the grants", "is_most_common": true}], "domain": "equity"}');
CREATE TABLE rewright_corrections (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	user_id VARCHAR(200),
	session_id VARCHAR(200),
	created_at DATETIME NOT NULL,
	task VARCHAR(40) NOT NULL,
	request JSON NOT NULL,
	labels JSON NOT NULL
);
INSERT INTO "rewright_corrections" VALUES(1,'ana','s','2026-12-25 20:36:12.785454','expand','{"question": "Is it rare?", "today": "2026-12-25"}','{"rewritten": "Is gout rare?"}');
CREATE TABLE rewright_results (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	user_id VARCHAR(200),
	session_id VARCHAR(200),
	created_at DATETIME NOT NULL,
	result_id VARCHAR(32) NOT NULL,
	task VARCHAR(40) NOT NULL,
	request JSON NOT NULL,
	result JSON NOT NULL
);
INSERT INTO "rewright_results" VALUES(1,'ana','s','2026-12-25 20:36:12.779888','19797bad2da340239ea739f313d137ed','expand','{"question": "Is it rare?", "today": "2026-12-25"}','{"meta": {"status": "unchanged", "reason": "there is no conversation to draw on", "model": "fast", "artifact": "fast@2eae213b", "model_calls": 0, "prompt_tokens": 0, "completion_tokens": 0, "latency_ms": 16.7, "cached": false, "history": "stored", "result_id": "19797bad2da340239ea739f313d137ed"}, "original": "Is it rare?", "rewritten": "Is it rare?"}');
CREATE TABLE rewright_schema (
	version INTEGER NOT NULL
);
INSERT INTO "rewright_schema" VALUES(1);
CREATE TABLE rewright_turns (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	user_id VARCHAR(200) NOT NULL,
	session_id VARCHAR(200) NOT NULL,
	created_at DATETIME NOT NULL,
	role VARCHAR(20) NOT NULL,
	content TEXT NOT NULL,
	idempotency_key VARCHAR(200)
);
INSERT INTO "rewright_turns" VALUES(1,'ana','s','2026-12-25 20:36:12.788592','user','Who runs Nvidia?','k');
INSERT INTO "rewright_turns" VALUES(2,'ana','s','2026-12-25 20:36:12.788599','assistant','Jensen Huang.','k');
CREATE INDEX rewright_turns_by_session ON rewright_turns (user_id, session_id, id);
CREATE INDEX rewright_turns_by_key ON rewright_turns (user_id, session_id, idempotency_key);
CREATE INDEX rewright_results_by_session ON rewright_results (user_id, session_id, id);
CREATE UNIQUE INDEX rewright_results_by_id ON rewright_results (result_id);
CREATE INDEX rewright_corrections_by_session ON rewright_corrections (user_id, session_id, id);
CREATE INDEX rewright_clarifications_by_session ON rewright_clarifications (user_id, session_id, id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('rewright_results',1);
INSERT INTO "sqlite_sequence" VALUES('rewright_corrections',1);
INSERT INTO "sqlite_sequence" VALUES('rewright_turns',2);
INSERT INTO "sqlite_sequence" VALUES('rewright_clarifications',1);
COMMIT;
