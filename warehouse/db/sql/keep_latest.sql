-- Of the rows that agree in a key, keeps the latest. Rows of one instant are ranked by their
-- content, so that the order of ingestion never matters. Hashes find the few contested keys first:
-- ranking every row would take most of the time and memory of an ingestion.
DELETE FROM {table} WHERE rowid IN (
    WITH contested AS (
        SELECT hash({key}) AS digest FROM {table} GROUP BY digest HAVING count(*) > 1
    )
    SELECT rowid FROM {table} t WHERE hash({key}) IN (FROM contested)
    QUALIFY row_number() OVER (PARTITION BY {key} ORDER BY recorded_at DESC, hash(t), rowid) > 1
);
