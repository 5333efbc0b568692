-- Version 1 of the log. Tables, columns and kinds of row may be added within it, so readers name what they want and
-- pass over the rest. The version rises only if something that is here changes its meaning.

CREATE TABLE runs (
    run INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,   -- the `run` of the daemon's greeting
    origin TEXT NOT NULL,        -- 'daemon' or 'analyze'; for points, 'rig' or 'points'
    source TEXT NOT NULL,        -- the camera or the files
    version TEXT NOT NULL,       -- of centroidd
    unix_us INTEGER NOT NULL,    -- when it was first logged
    last_seq INTEGER,            -- how far it has been logged, whatever has been deleted since
    last_n INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE frames (
    run INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    unix_us INTEGER NOT NULL,
    found INTEGER NOT NULL,
    dropped INTEGER NOT NULL,    -- frames since the row before that the daemon lost
    skipped INTEGER NOT NULL,    -- and those that it saw but the log lacks
    t_us INTEGER NOT NULL,       -- never steps or runs backward within a run
    PRIMARY KEY (run, seq)
) WITHOUT ROWID;

-- Each further field of an object becomes a column, under its CSV name, when it first comes.
CREATE TABLE objects (
    run INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    class TEXT NOT NULL,
    id INTEGER,
    x REAL,
    y REAL,
    area INTEGER
);
CREATE INDEX objects_by_frame ON objects (run, seq);

CREATE TABLE events (
    run INTEGER NOT NULL,
    n INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    kind TEXT NOT NULL,          -- 'enter', 'leave' or 'cross'
    name TEXT NOT NULL,
    id INTEGER NOT NULL,
    class TEXT NOT NULL,
    direction TEXT,              -- of a crossing: 'forward' or 'backward'
    unix_us INTEGER NOT NULL,
    t_us INTEGER NOT NULL,
    PRIMARY KEY (run, n)
) WITHOUT ROWID;
CREATE INDEX events_by_frame ON events (run, seq);

-- What is missing just before a frame.
CREATE TABLE gaps (
    run INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    cause TEXT NOT NULL,         -- 'restart', 'logger', 'events', or the state that the source was in
    from_unix_us INTEGER,
    to_unix_us INTEGER NOT NULL,
    missed INTEGER,              -- how many frames or events, if that is known
    reason TEXT
);
CREATE INDEX gaps_by_frame ON gaps (run, seq);

-- A row of these two holds from its frame until the run's next row.
CREATE TABLE settings (
    run INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    config TEXT NOT NULL,        -- JSON, in the shape of the configuration file
    PRIMARY KEY (run, seq)
);

CREATE TABLE views (
    run INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    input TEXT,                  -- from `analyze`, the name of the frame's file
    scene BLOB,                  -- one of its frames as a JPEG file
    PRIMARY KEY (run, seq)
);
