-- Attempts with their cost, calls and verdicts: those of a subject, or one by its id.
WITH chosen AS (FROM attempts WHERE $which IN (subject, attempt_id))
SELECT
    a.* REPLACE (c.cost_usd AS cost_usd), c.known_cost_usd,
    coalesce(calls, 0) AS calls, tokens_in, tokens_out, coalesce(verdicts, []) AS verdicts
FROM chosen a
JOIN attempt_costs c USING (attempt_id)
LEFT JOIN (
    SELECT
        attempt_id, count(*) AS calls,
        sum(input_tokens + coalesce(cache_read_tokens, 0)
            + coalesce(cache_write_5m_tokens, 0) + coalesce(cache_write_1h_tokens, 0)) AS tokens_in,
        sum(output_tokens) AS tokens_out
    FROM llm_calls SEMI JOIN chosen USING (attempt_id) GROUP BY attempt_id
) USING (attempt_id)
LEFT JOIN (
    SELECT attempt_id, list(v ORDER BY recorded_at) AS verdicts
    FROM verdicts v SEMI JOIN chosen USING (attempt_id) GROUP BY attempt_id
) USING (attempt_id)
ORDER BY problem, prover, trial, started_at;
