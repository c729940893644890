"""The tables of a contest. They are part of every results database, and empty in most."""

from typing import Final

# Format 2 made these tables only in a contest's database.
FIRST: Final = """
CREATE TABLE IF NOT EXISTS contest (state TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS accounts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,    -- also the name of its bot
    house INTEGER NOT NULL,       -- the organiser's bot, with no person behind it
    revoked INTEGER NOT NULL,
    token_hash TEXT UNIQUE,
    listed_as TEXT UNIQUE         -- its ID or name on the class list, and a count among equals
);
CREATE TABLE IF NOT EXISTS submissions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account INTEGER NOT NULL REFERENCES accounts(id),
    number INTEGER NOT NULL,      -- how many uploads the account had made, with this one
    received TEXT NOT NULL,       -- UTC
    filename TEXT NOT NULL,
    status TEXT NOT NULL,
    version TEXT,                 -- once it has passed the check, and while its files are kept
    activated INTEGER,            -- highest for the account's last to become active
    cause TEXT,                   -- why it was rejected
    rival TEXT,                   -- the version that it is still to be compared with
    report TEXT NOT NULL          -- JSON: the steps of the check, the comparison, the last score
);
CREATE INDEX IF NOT EXISTS submissions_by_account ON submissions (account);
CREATE INDEX IF NOT EXISTS submissions_by_status ON submissions (status);
CREATE UNIQUE INDEX IF NOT EXISTS one_active_submission ON submissions (account)
    WHERE status = 'active';
CREATE TABLE IF NOT EXISTS uploads (
    submission INTEGER PRIMARY KEY REFERENCES submissions(id),
    content BLOB NOT NULL         -- until it has been checked
);
"""

PRACTICE_AND_HISTORY: Final = """
ALTER TABLE accounts ADD COLUMN listed_name TEXT;
ALTER TABLE submissions ADD COLUMN request_key TEXT;
UPDATE submissions SET report = json_set(report, '$.against_last.number', coalesce((
    SELECT id FROM submissions AS earlier WHERE earlier.account = submissions.account
    AND earlier.number = json_extract(submissions.report, '$.against_last.number')), 0))
    WHERE json_extract(report, '$.against_last') IS NOT NULL;
CREATE TABLE announcements (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    posted TEXT NOT NULL,         -- UTC
    text TEXT NOT NULL
);
CREATE TABLE ladder_history (
    time INTEGER PRIMARY KEY,     -- seconds since 1970
    rows TEXT NOT NULL            -- JSON: the rating table at that time
);
CREATE TABLE drafts (
    account INTEGER PRIMARY KEY REFERENCES accounts(id),
    source TEXT NOT NULL          -- what the entrant's editor holds
);
CREATE TABLE practices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account INTEGER NOT NULL REFERENCES accounts(id),
    opponent TEXT NOT NULL,
    filename TEXT NOT NULL,
    after_upload INTEGER NOT NULL,
    content BLOB,                 -- until it has been played
    result TEXT                   -- JSON, once it has been played
);
"""
