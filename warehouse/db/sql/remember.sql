-- Notes the segments that have been read, from a JSON list of keys and sizes.
INSERT INTO ingestion.segments
FROM read_json($file, format = 'array', columns = {key: 'VARCHAR', size: 'BIGINT'},
    hive_partitioning = false);
