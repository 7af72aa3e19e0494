-- The tables. A column is filled from the record field of its name; recorded_at from `at`.

CREATE TABLE runs (
    run_id VARCHAR,
    kind VARCHAR,
    name VARCHAR,
    started_at TIMESTAMP,
    ended_at TIMESTAMP,
    stop_reason VARCHAR,
    config JSON,
    versions JSON,
    subject VARCHAR,
    recorded_at TIMESTAMP
);
COMMENT ON TABLE runs IS 'One row per run of a command or a deployment';
COMMENT ON COLUMN runs.run_id IS 'Identifies the run';
COMMENT ON COLUMN runs.kind IS 'construct, compress, sweep, prove or rejudge';
COMMENT ON COLUMN runs.name IS 'The name of the theory, sweep or file';
COMMENT ON COLUMN runs.started_at IS 'When it started, in UTC';
COMMENT ON COLUMN runs.ended_at IS 'When it ended, in UTC; NULL while it runs and after a kill';
COMMENT ON COLUMN runs.stop_reason IS 'Why it stopped';
COMMENT ON COLUMN runs.config IS 'The resolved configuration';
COMMENT ON COLUMN runs.versions IS 'The versions of theorymill, Lean and the tools; `soundness` says which published fixes that Lean lacks';
COMMENT ON COLUMN runs.subject IS 'The theory, sweep or file that the work was for; the same in all its runs';
COMMENT ON COLUMN runs.recorded_at IS 'When the row was written, in UTC';

CREATE TABLE attempts (
    attempt_id VARCHAR,
    problem VARCHAR,
    prover VARCHAR,
    trial INTEGER,
    outcome VARCHAR,
    final BOOLEAN,
    reason VARCHAR,
    detail VARCHAR,
    rounds INTEGER,
    started_at TIMESTAMP,
    seconds DOUBLE,
    cost_usd DOUBLE,
    cost_complete BOOLEAN,
    proof_lines INTEGER,
    closed_book BOOLEAN,
    metaprograms BOOLEAN,
    subject VARCHAR,
    run_id VARCHAR,
    recorded_at TIMESTAMP
);
COMMENT ON TABLE attempts IS 'One row per attempt of a prover at a problem; a resumed attempt keeps its row';
COMMENT ON COLUMN attempts.attempt_id IS 'Identifies the attempt; its files are under attempts/<id>/ in the store';
COMMENT ON COLUMN attempts.problem IS 'The name of the problem';
COMMENT ON COLUMN attempts.prover IS 'The name of the prover';
COMMENT ON COLUMN attempts.trial IS 'Which trial, from 1';
COMMENT ON COLUMN attempts.outcome IS 'proved, refuted, unproved, rejected, timed_out, over_budget or error; NULL while it runs and after a kill';
COMMENT ON COLUMN attempts.closed_book IS 'Whether the prover ran in the sandbox and could reach nothing but its model';
COMMENT ON COLUMN attempts.final IS 'False when the cap of the run rather than its own stopped it';
COMMENT ON COLUMN attempts.reason IS 'The reason of the last verdict';
COMMENT ON COLUMN attempts.detail IS 'What the judge said last, or the fault';
COMMENT ON COLUMN attempts.rounds IS 'Rounds of prompt, work and judge';
COMMENT ON COLUMN attempts.started_at IS 'When it first started, in UTC';
COMMENT ON COLUMN attempts.seconds IS 'Wall time, without interruptions; NULL until it ends';
COMMENT ON COLUMN attempts.cost_usd IS 'Dollars spent; NULL if unknown and until it ends';
COMMENT ON COLUMN attempts.cost_complete IS 'False when some spending was not seen, so that cost_usd is a lower bound';
COMMENT ON COLUMN attempts.metaprograms IS 'Whether an accepted solution may have run code of its own';
COMMENT ON COLUMN attempts.proof_lines IS 'Non-blank lines of an accepted solution';
COMMENT ON COLUMN attempts.subject IS 'The theory, sweep or file that the work was for; the same in all its runs';
COMMENT ON COLUMN attempts.run_id IS 'The run that wrote the row';
COMMENT ON COLUMN attempts.recorded_at IS 'When the row was written, in UTC';

CREATE TABLE llm_calls (
    id VARCHAR,
    attempt_id VARCHAR,
    role VARCHAR,
    model VARCHAR,
    prompt_hash VARCHAR,
    input_tokens BIGINT,
    output_tokens BIGINT,
    cache_read_tokens BIGINT,
    cache_write_5m_tokens BIGINT,
    cache_write_1h_tokens BIGINT,
    cost_usd DOUBLE,
    seconds DOUBLE,
    stop_reason VARCHAR,
    error VARCHAR,
    in_flight BOOLEAN,
    subject VARCHAR,
    run_id VARCHAR,
    recorded_at TIMESTAMP
);
COMMENT ON TABLE llm_calls IS 'One row per call of a model, failed ones too';
COMMENT ON COLUMN llm_calls.id IS 'Identifies the call';
COMMENT ON COLUMN llm_calls.attempt_id IS 'The attempt, or a theorist''s call, which has a transcript but no row in attempts';
COMMENT ON COLUMN llm_calls.role IS 'What the call was for: the prover, or a role of the theorist';
COMMENT ON COLUMN llm_calls.model IS 'The model that was called';
COMMENT ON COLUMN llm_calls.prompt_hash IS 'Identifies the version of the prompt';
COMMENT ON COLUMN llm_calls.input_tokens IS 'Input tokens neither read from nor written to the cache';
COMMENT ON COLUMN llm_calls.output_tokens IS 'Output tokens, thinking included';
COMMENT ON COLUMN llm_calls.cache_read_tokens IS 'Input tokens read from the cache';
COMMENT ON COLUMN llm_calls.cache_write_5m_tokens IS 'Input tokens cached for five minutes';
COMMENT ON COLUMN llm_calls.cache_write_1h_tokens IS 'Input tokens cached for an hour';
COMMENT ON COLUMN llm_calls.cost_usd IS 'Dollars; NULL if unknown';
COMMENT ON COLUMN llm_calls.seconds IS 'Latency';
COMMENT ON COLUMN llm_calls.stop_reason IS 'Why the model stopped';
COMMENT ON COLUMN llm_calls.error IS 'Why the call failed; NULL if it did not';
COMMENT ON COLUMN llm_calls.in_flight IS 'True if no end is recorded: it is under way, or its run was killed. NULL if it was only seen afterwards';
COMMENT ON COLUMN llm_calls.subject IS 'The theory, sweep or file that the work was for; the same in all its runs';
COMMENT ON COLUMN llm_calls.run_id IS 'The run that wrote the row';
COMMENT ON COLUMN llm_calls.recorded_at IS 'When the row was written, in UTC';

CREATE TABLE tool_calls (
    id VARCHAR,
    attempt_id VARCHAR,
    tool VARCHAR,
    kind VARCHAR,
    seconds DOUBLE,
    failed BOOLEAN,
    subject VARCHAR,
    run_id VARCHAR,
    recorded_at TIMESTAMP
);
COMMENT ON TABLE tool_calls IS 'One row per call of a tool by an agent';
COMMENT ON COLUMN tool_calls.id IS 'Identifies the call';
COMMENT ON COLUMN tool_calls.attempt_id IS 'The attempt, or a theorist''s call, which has a transcript but no row in attempts';
COMMENT ON COLUMN tool_calls.tool IS 'The name of the tool';
COMMENT ON COLUMN tool_calls.kind IS 'bash, mcp or other';
COMMENT ON COLUMN tool_calls.seconds IS 'How long it took, if known';
COMMENT ON COLUMN tool_calls.failed IS 'Whether the tool reported an error';
COMMENT ON COLUMN tool_calls.subject IS 'The theory, sweep or file that the work was for; the same in all its runs';
COMMENT ON COLUMN tool_calls.run_id IS 'The run that wrote the row';
COMMENT ON COLUMN tool_calls.recorded_at IS 'When the row was written, in UTC';

CREATE TABLE lean_checks (
    id VARCHAR,
    attempt_id VARCHAR,
    status VARCHAR,
    seconds DOUBLE,
    errors INTEGER,
    sorries INTEGER,
    first_error VARCHAR,
    subject VARCHAR,
    run_id VARCHAR,
    recorded_at TIMESTAMP
);
COMMENT ON TABLE lean_checks IS 'One row per warm Lean check; a check is advice, and only a verdict proves';
COMMENT ON COLUMN lean_checks.id IS 'Identifies the check';
COMMENT ON COLUMN lean_checks.attempt_id IS 'The attempt, or a theorist''s call, which has a transcript but no row in attempts';
COMMENT ON COLUMN lean_checks.status IS 'How the check ended';
COMMENT ON COLUMN lean_checks.seconds IS 'How long it took';
COMMENT ON COLUMN lean_checks.errors IS 'How many errors Lean reported';
COMMENT ON COLUMN lean_checks.sorries IS 'How many sorries were left';
COMMENT ON COLUMN lean_checks.first_error IS 'The start of the first error';
COMMENT ON COLUMN lean_checks.subject IS 'The theory, sweep or file that the work was for; the same in all its runs';
COMMENT ON COLUMN lean_checks.run_id IS 'The run that wrote the row';
COMMENT ON COLUMN lean_checks.recorded_at IS 'When the row was written, in UTC';

CREATE TABLE verdicts (
    id VARCHAR,
    attempt_id VARCHAR,
    accepted BOOLEAN,
    reason VARCHAR,
    detail VARCHAR,
    claim VARCHAR,
    axioms VARCHAR[],
    illegal VARCHAR[],
    metaprograms BOOLEAN,
    challenge_hash VARCHAR,
    solution_hash VARCHAR,
    lean_version VARCHAR,
    judge VARCHAR,
    judge_version VARCHAR,
    sandbox VARCHAR,
    seconds DOUBLE,
    subject VARCHAR,
    run_id VARCHAR,
    recorded_at TIMESTAMP
);
COMMENT ON TABLE verdicts IS 'One row per ruling of a judge, on drafts and lemmas too; attempts.outcome says what is solved';
COMMENT ON COLUMN verdicts.id IS 'Identifies the verdict';
COMMENT ON COLUMN verdicts.attempt_id IS 'The attempt, or a theorist''s call, which has a transcript but no row in attempts';
COMMENT ON COLUMN verdicts.accepted IS 'Whether the solution was accepted';
COMMENT ON COLUMN verdicts.reason IS 'ok, build_failed, missing_theorem, statement_mismatch, illegal_axiom, kernel_rejected or resource_limit';
COMMENT ON COLUMN verdicts.detail IS 'What to fix';
COMMENT ON COLUMN verdicts.claim IS 'proof or disproof';
COMMENT ON COLUMN verdicts.axioms IS 'The axioms that the targets reach';
COMMENT ON COLUMN verdicts.metaprograms IS 'Whether the solution may have run code of its own; NULL if it does not build, and for comparator';
COMMENT ON COLUMN verdicts.illegal IS 'Those of the axioms that are not permitted';
COMMENT ON COLUMN verdicts.challenge_hash IS 'Identifies the challenge';
COMMENT ON COLUMN verdicts.solution_hash IS 'Identifies the solution';
COMMENT ON COLUMN verdicts.lean_version IS 'The Lean that checked it';
COMMENT ON COLUMN verdicts.judge IS 'builtin or comparator; "builtin, assuming" if it lacks only the proofs of a blueprint''s open lemmas';
COMMENT ON COLUMN verdicts.judge_version IS 'The version of that judge';
COMMENT ON COLUMN verdicts.sandbox IS 'What confined the solution';
COMMENT ON COLUMN verdicts.seconds IS 'How long the ruling took';
COMMENT ON COLUMN verdicts.subject IS 'The theory, sweep or file that the work was for; the same in all its runs';
COMMENT ON COLUMN verdicts.run_id IS 'The run that wrote the row';
COMMENT ON COLUMN verdicts.recorded_at IS 'When the row was written, in UTC';

CREATE TABLE theorems (
    theory VARCHAR,
    name VARCHAR,
    position INTEGER,
    statement VARCHAR,
    doc VARCHAR,
    source VARCHAR,
    is_main BOOLEAN,
    uses VARCHAR[],
    proved_at TIMESTAMP,
    prover VARCHAR,
    attempt_id VARCHAR,
    problem_id VARCHAR,
    subject VARCHAR,
    run_id VARCHAR,
    recorded_at TIMESTAMP
);
COMMENT ON TABLE theorems IS 'One row per theorem of a Derived.lean; disproofs stay with their problems';
COMMENT ON COLUMN theorems.theory IS 'The name of the theory; subject tells two of one name apart';
COMMENT ON COLUMN theorems.name IS 'The Lean name';
COMMENT ON COLUMN theorems.position IS 'Its place in the file';
COMMENT ON COLUMN theorems.statement IS 'The statement, in Lean';
COMMENT ON COLUMN theorems.doc IS 'The docstring';
COMMENT ON COLUMN theorems.source IS 'The Lean source, with the proof';
COMMENT ON COLUMN theorems.is_main IS 'Whether it is a main theorem';
COMMENT ON COLUMN theorems.uses IS 'The names that its proof uses';
COMMENT ON COLUMN theorems.proved_at IS 'When it entered the file, in UTC';
COMMENT ON COLUMN theorems.prover IS 'Who proved it; NULL if it was adopted';
COMMENT ON COLUMN theorems.attempt_id IS 'The attempt that proved it';
COMMENT ON COLUMN theorems.problem_id IS 'The problem that it solves';
COMMENT ON COLUMN theorems.subject IS 'The theory, sweep or file that the work was for; the same in all its runs';
COMMENT ON COLUMN theorems.run_id IS 'The run that wrote the row';
COMMENT ON COLUMN theorems.recorded_at IS 'When the row was written, in UTC';

CREATE TABLE problems (
    theory VARCHAR,
    problem_id VARCHAR,
    name VARCHAR,
    statement VARCHAR,
    origin VARCHAR,
    priority VARCHAR,
    status VARCHAR,
    failures INTEGER,
    attempt_id VARCHAR,
    disproof VARCHAR,
    subject VARCHAR,
    run_id VARCHAR,
    recorded_at TIMESTAMP
);
COMMENT ON TABLE problems IS 'One row per problem that ever entered the pool of a theory';
COMMENT ON COLUMN problems.theory IS 'The name of the theory; subject tells two of one name apart';
COMMENT ON COLUMN problems.problem_id IS 'Identifies the problem within its theory';
COMMENT ON COLUMN problems.name IS 'The name proposed for its theorem';
COMMENT ON COLUMN problems.statement IS 'The statement, in Lean';
COMMENT ON COLUMN problems.origin IS 'Where it came from';
COMMENT ON COLUMN problems.priority IS 'high, medium or low, as last ranked';
COMMENT ON COLUMN problems.status IS 'open, proved, refuted, dropped, or covered by a later theorem';
COMMENT ON COLUMN problems.failures IS 'Failed attempts; faults do not count';
COMMENT ON COLUMN problems.attempt_id IS 'The attempt that settled it';
COMMENT ON COLUMN problems.disproof IS 'The Lean source of the disproof of a refuted problem';
COMMENT ON COLUMN problems.subject IS 'The theory, sweep or file that the work was for; the same in all its runs';
COMMENT ON COLUMN problems.run_id IS 'The run that wrote the row';
COMMENT ON COLUMN problems.recorded_at IS 'When the row was written, in UTC';

CREATE TABLE compressions (
    id VARCHAR,
    theory VARCHAR,
    shortened INTEGER,
    proof_size_before INTEGER,
    proof_size_after INTEGER,
    independent_before INTEGER,
    independent_after INTEGER,
    citations_before INTEGER,
    citations_after INTEGER,
    subject VARCHAR,
    run_id VARCHAR,
    recorded_at TIMESTAMP
);
COMMENT ON TABLE compressions IS 'One row per compression of a Derived.lean';
COMMENT ON COLUMN compressions.id IS 'Identifies the compression';
COMMENT ON COLUMN compressions.theory IS 'The name of the theory';
COMMENT ON COLUMN compressions.shortened IS 'How many proofs became shorter';
COMMENT ON COLUMN compressions.proof_size_before IS 'Non-blank characters of all proofs, before';
COMMENT ON COLUMN compressions.proof_size_after IS 'Non-blank characters of all proofs, after';
COMMENT ON COLUMN compressions.independent_before IS 'Theorems that are no one-step corollary of others, before';
COMMENT ON COLUMN compressions.independent_after IS 'Theorems that are no one-step corollary of others, after';
COMMENT ON COLUMN compressions.citations_before IS 'Uses of one derived theorem by another, before';
COMMENT ON COLUMN compressions.citations_after IS 'Uses of one derived theorem by another, after';
COMMENT ON COLUMN compressions.subject IS 'The theory; the same in all its runs';
COMMENT ON COLUMN compressions.run_id IS 'The run that wrote the row';
COMMENT ON COLUMN compressions.recorded_at IS 'When the row was written, in UTC';

CREATE SCHEMA ingestion;

CREATE TABLE ingestion.segments (key VARCHAR, size BIGINT);
COMMENT ON TABLE ingestion.segments IS 'The objects of the store that have been read';
COMMENT ON COLUMN ingestion.segments.key IS 'The key in the store';
COMMENT ON COLUMN ingestion.segments.size IS 'Its size in bytes when it was listed';

CREATE TABLE ingestion.removed (subject VARCHAR, name VARCHAR, recorded_at TIMESTAMP);
COMMENT ON TABLE ingestion.removed IS 'Theorems that left their file, so that an older record cannot bring one back';
COMMENT ON COLUMN ingestion.removed.subject IS 'The theory';
COMMENT ON COLUMN ingestion.removed.name IS 'The Lean name';
COMMENT ON COLUMN ingestion.removed.recorded_at IS 'When it left, in UTC';
