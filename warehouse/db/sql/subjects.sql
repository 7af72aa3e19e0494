-- The theories, sweeps and files of the store, the most recently run first.
WITH spend AS (
    SELECT subject, strict_sum(cost_usd) AS cost_usd, sum(known_cost_usd) AS known_cost_usd
    FROM (
        SELECT subject, c.cost_usd, known_cost_usd FROM attempts JOIN attempt_costs c USING (attempt_id)
        UNION ALL
        SELECT subject, cost_usd, cost_usd FROM llm_calls ANTI JOIN attempts USING (attempt_id)
    )
    GROUP BY subject
)
SELECT
    subject,
    arg_max(name, started_at) AS name,
    CASE
        WHEN bool_or(kind IN ('sweep', 'rejudge')) THEN 'sweep'
        WHEN bool_or(kind IN ('construct', 'compress')) THEN 'theory'
        ELSE 'file'
    END AS kind,
    max(started_at) AS last_run_at,
    arg_max(versions ->> 'soundness', started_at) AS soundness,
    list(r ORDER BY started_at DESC) AS runs,
    CASE WHEN count(spend.subject) = 0 THEN 0 ELSE any_value(cost_usd) END AS cost_usd,
    any_value(known_cost_usd) AS known_cost_usd
FROM runs r LEFT JOIN spend USING (subject)
GROUP BY subject ORDER BY last_run_at DESC;
