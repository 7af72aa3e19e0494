"""The former home of `lean.prover`, kept for programs that import `lean.auto.prove`."""
