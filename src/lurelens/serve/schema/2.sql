ALTER TABLE mails ADD COLUMN date TEXT NOT NULL DEFAULT '';  -- the mail's own, in UTC, but no later than `added`
ALTER TABLE mails ADD COLUMN campaign INTEGER;
ALTER TABLE mails ADD COLUMN scanned_with TEXT NOT NULL DEFAULT '';  -- a digest of all that a report depends on
ALTER TABLE mails ADD COLUMN scan INTEGER NOT NULL DEFAULT 1;  -- rises when a rescan changes its text or top sentence
-- One message may report several mails. Each has a row, whose digest is the message's and ":2", ":3" and so on.
-- The first row that is left holds the message's bytes.
ALTER TABLE mails ADD COLUMN parts INTEGER NOT NULL DEFAULT 1;
ALTER TABLE mails ADD COLUMN authentication TEXT;  -- the results that the mail server sent beside the message
UPDATE mails SET date = added, campaign = id;

DROP INDEX worst_first;
CREATE INDEX worst_first ON mails (severity DESC, score DESC, id, label, campaign);
CREATE INDEX by_date ON mails (date, id, label, campaign);
CREATE INDEX by_campaign ON mails (campaign, label, severity, score, date);
CREATE INDEX by_label ON mails (label);

-- Mail joins the campaign of each anchor that shares a key with it and is alike. An anchor is the signature of a mail
-- that brought new keys, and lasts as long as its campaign. A campaign has the number of one of its anchors.
CREATE TABLE anchors (id INTEGER PRIMARY KEY AUTOINCREMENT, campaign INTEGER, signature BLOB NOT NULL);
CREATE INDEX anchors_by_campaign ON anchors (campaign);
CREATE TABLE keys (key INTEGER PRIMARY KEY, anchor INTEGER NOT NULL);
INSERT INTO anchors SELECT id, id, x'' FROM mails;  -- each by itself, until it is scanned again

-- Who did what, and when. A verdict on a campaign is one action with many changes.
CREATE TABLE actions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,  -- 'verdict', which can be undone; 'review'; or 'deletion'
    who TEXT NOT NULL,
    tab TEXT NOT NULL,  -- the browser tab whose undo reaches it
    at TEXT DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    undone TEXT
);
CREATE INDEX by_tab ON actions (tab, id);
CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    mail INTEGER NOT NULL,  -- of a deleted mail, only the change 'deleted' is left
    field TEXT NOT NULL,  -- 'label', 'lure', 'rating' or 'deleted'
    value,  -- a label, the lure's words or a rating; null when it is taken back
    -- What the analyst was answering. A later scan does not change it.
    model_verdict TEXT,
    model TEXT,
    sentence TEXT  -- the one that was rated
);
CREATE INDEX by_mail ON changes (mail, field);
CREATE INDEX by_action ON changes (action);
CREATE VIEW standing AS
    SELECT changes.*, who, tab, at FROM changes JOIN actions ON actions.id = action WHERE undone IS NULL;

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- Version 1 kept neither who nor when.
INSERT INTO actions (id, kind, who, tab, at) VALUES (1, 'review', '', '', NULL);
INSERT INTO changes (action, mail, field, value, model_verdict, model)
    SELECT 1, id, 'label', label, verdict, json_extract(CAST(report AS TEXT), '$.model')
    FROM mails JOIN contents USING (id) WHERE label IS NOT NULL;
INSERT INTO changes (action, mail, field, value)
    SELECT 1, id, 'lure', report_text(report, lure_start, lure_end)
    FROM mails JOIN contents USING (id) WHERE lure_end IS NOT NULL;
INSERT INTO changes (action, mail, field, value, sentence)
    SELECT 1, id, 'rating', rating, json_extract(CAST(report AS TEXT), '$.evidence[0].text')
    FROM mails JOIN contents USING (id) WHERE rating IS NOT NULL;
