-- The attempts and theorists' calls of a run, or of all runs of a theory or sweep.
WITH chosen AS (SELECT run_id FROM runs WHERE $name IN (run_id, name, subject))
SELECT attempt_id FROM attempts SEMI JOIN chosen USING (run_id)
UNION SELECT attempt_id FROM llm_calls SEMI JOIN chosen USING (run_id)
UNION SELECT attempt_id FROM tool_calls SEMI JOIN chosen USING (run_id)
UNION SELECT attempt_id FROM lean_checks SEMI JOIN chosen USING (run_id)
UNION SELECT attempt_id FROM verdicts SEMI JOIN chosen USING (run_id)
UNION SELECT attempt_id FROM attempts WHERE attempt_id = $name;
