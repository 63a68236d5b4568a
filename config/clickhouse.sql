-- A crash can repeat rows, which would double the counts of a SummingMergeTree.
-- This table keeps one row for each place in each file, and the view totals those.
--
-- As it stands, an acknowledged INSERT survives a kill of the server, but not a power loss.
-- For that, on a server that knows these settings, add after ORDER BY:
--     SETTINGS fsync_after_insert = 1, fsync_part_directory = 1
CREATE TABLE IF NOT EXISTS logs (
    timestamp DateTime,
    level String,
    message String,
    _file_id String,
    _offset UInt64
) ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(timestamp)
ORDER BY (_file_id, _offset);

CREATE VIEW IF NOT EXISTS daily AS
SELECT toDate(timestamp, 'UTC') AS day, level, count() AS total
FROM logs FINAL
GROUP BY day, level;
