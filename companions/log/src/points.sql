-- For what `centroidd triangulate` finds. Each of its messages is a row of `frames`, whose `seq` is the message's `n`.
-- A log gets these tables with its first such run.

CREATE TABLE IF NOT EXISTS points (
    run INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    class TEXT NOT NULL,
    id INTEGER NOT NULL,
    x REAL NOT NULL,             -- in the rig's frame and units
    y REAL NOT NULL,
    z REAL NOT NULL,
    error REAL NOT NULL,         -- in pixels
    cameras INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS points_by_frame ON points (run, seq);

-- What the message says of the cameras.
CREATE TABLE IF NOT EXISTS instants (
    run INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    camera_seq INTEGER NOT NULL, -- of the first camera's frame
    camera_t_us INTEGER NOT NULL,
    paced_by TEXT,               -- the camera that stood in for the first
    unused TEXT,                 -- JSON: the cameras that had no part, each with the cause
    PRIMARY KEY (run, seq)
) WITHOUT ROWID;
