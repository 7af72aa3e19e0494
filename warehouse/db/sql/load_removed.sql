-- Remembers the theorems that a file of records takes out of their theories.
INSERT INTO ingestion.removed
SELECT subject, name, "at"
FROM read_json($file, format = 'newline_delimited', columns = $columns, maximum_object_size = $longest,
    hive_partitioning = false)
WHERE NOT present;
