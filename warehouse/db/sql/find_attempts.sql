-- The attempts at a problem or theorem of this name, or whose id starts or ends so.
-- Proofs come first, then the latest.
SELECT attempt_id, problem, prover FROM attempts
WHERE problem = $name OR starts_with(attempt_id, $name) OR ends_with(attempt_id, $name)
    OR attempt_id IN (SELECT attempt_id FROM theorems WHERE name = $name)
ORDER BY outcome IS DISTINCT FROM 'proved', started_at DESC;
