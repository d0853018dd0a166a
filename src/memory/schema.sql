-- Version 1 of the site store. Times are seconds since 1970.

CREATE TABLE sites (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  repository TEXT NOT NULL,  -- empty for a site that is not on this machine
  app TEXT NOT NULL,         -- the app's folder, for a dev server
  host TEXT NOT NULL,        -- the origin, for any other site
  origin TEXT NOT NULL,      -- where it was last seen
  last_seen INTEGER NOT NULL,
  UNIQUE (repository, app, host)
);

CREATE TABLE pages (
  id INTEGER PRIMARY KEY,
  site INTEGER NOT NULL REFERENCES sites ON DELETE CASCADE,
  pattern TEXT NOT NULL,
  path TEXT,                 -- opens it; null if that would take a value that is not kept
  params TEXT NOT NULL,      -- JSON: the values that are kept
  seen INTEGER NOT NULL,     -- 0 for a page that was only linked to
  last_seen INTEGER NOT NULL,
  UNIQUE (site, pattern)
);

-- What can be searched for: a page itself, its controls and headings, and the endpoints that it calls.
CREATE TABLE entries (
  id INTEGER PRIMARY KEY,
  page INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE,
  identity TEXT NOT NULL,
  kind TEXT NOT NULL,
  role TEXT NOT NULL,
  name TEXT NOT NULL,
  terms TEXT NOT NULL,       -- the stems of the name
  context TEXT NOT NULL,     -- the stems of all that stands around it
  tabs TEXT NOT NULL,        -- JSON
  section TEXT NOT NULL,
  detail TEXT NOT NULL,
  instance TEXT,             -- the page's path when it was last seen: /settings/:section shows each in another
  way TEXT,                  -- JSON: the clicks that show it once its page has loaded; null if none is known
  seen INTEGER NOT NULL,
  missed INTEGER NOT NULL,   -- visits in a row on which it was not there
  last_seen INTEGER NOT NULL,
  UNIQUE (page, identity)
);
CREATE INDEX entries_by_terms ON entries (terms);

CREATE VIRTUAL TABLE words USING fts5 (
  terms, context, content = entries, content_rowid = id, tokenize = ascii, detail = column, columnsize = 0
);
CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN
  INSERT INTO words (rowid, terms, context) VALUES (new.id, new.terms, new.context);
END;
CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN
  INSERT INTO words (words, rowid, terms, context) VALUES ('delete', old.id, old.terms, old.context);
END;
CREATE TRIGGER entry_reworded AFTER UPDATE ON entries WHEN old.terms <> new.terms OR old.context <> new.context BEGIN
  INSERT INTO words (words, rowid, terms, context) VALUES ('delete', old.id, old.terms, old.context);
  INSERT INTO words (rowid, terms, context) VALUES (new.id, new.terms, new.context);
END;

-- A click on this entry led to that page.
CREATE TABLE edges (
  entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
  destination INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE,
  seen INTEGER NOT NULL,
  PRIMARY KEY (entry, destination)
) WITHOUT ROWID;
CREATE INDEX edges_by_destination ON edges (destination);

-- Requests and timers, by a hash of what stays the same about them.
CREATE TABLE habits (
  site INTEGER NOT NULL REFERENCES sites ON DELETE CASCADE,
  habit TEXT NOT NULL,
  samples INTEGER NOT NULL,
  mattered INTEGER NOT NULL,
  last_seen INTEGER NOT NULL,
  PRIMARY KEY (site, habit)
) WITHOUT ROWID;

-- When the page last showed something new after a load or a control's action.
CREATE TABLE finishes (
  id INTEGER PRIMARY KEY,
  site INTEGER NOT NULL REFERENCES sites ON DELETE CASCADE,
  action TEXT NOT NULL,
  navigation INTEGER NOT NULL,
  ms INTEGER NOT NULL,
  late INTEGER NOT NULL
);
CREATE INDEX finishes_by_action ON finishes (site, action);
