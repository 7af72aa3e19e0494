-- A theorem whose latest record says that it left the file is no row.
DELETE FROM theorems t USING ingestion.removed r
WHERE (t.subject, t.name) = (r.subject, r.name) AND t.recorded_at <= r.recorded_at;
