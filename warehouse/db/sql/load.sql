-- Adds a file of records to a table.
INSERT INTO {table} BY NAME
SELECT * EXCLUDE ("at", present), "at" AS recorded_at
FROM read_json($file, format = 'newline_delimited', columns = $columns, maximum_object_size = $longest,
    hive_partitioning = false)
WHERE present IS NOT false;
