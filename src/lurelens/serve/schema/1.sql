-- A later version adds a file beside this one, and leaves this one as it is.
CREATE TABLE mails (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never used again, so a stale page cannot correct the wrong mail
    digest TEXT NOT NULL UNIQUE,
    added TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    verdict TEXT NOT NULL,
    severity INTEGER NOT NULL,
    score REAL,
    subject TEXT NOT NULL,
    sender TEXT NOT NULL,
    -- The analyst's word. The lure is a place in the report's text; the rating runs from 5, Strongly Agree, to 1.
    label TEXT CHECK (label IN ('phishing', 'benign')),
    lure_start INTEGER,
    lure_end INTEGER,
    rating INTEGER CHECK (rating BETWEEN 1 AND 5)
);
CREATE INDEX worst_first ON mails (severity DESC, score DESC, id);

-- Apart, so that listing the queue reads none of it.
CREATE TABLE contents (
    id INTEGER PRIMARY KEY REFERENCES mails ON DELETE CASCADE,
    searchable TEXT NOT NULL,
    report BLOB NOT NULL,
    raw BLOB NOT NULL
);
