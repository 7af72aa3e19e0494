-- A segment that has grown was noted twice.
DELETE FROM ingestion.segments s USING ingestion.segments later
WHERE s.key = later.key AND s.size < later.size;
