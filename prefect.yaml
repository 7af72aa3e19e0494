# Deployments for a Prefect server of your own. Every worker has theorymill installed, so no code
# is pulled. See docs/service.md.
#
#   prefect work-pool create --type process theorymill
#   prefect --no-prompt deploy --all
name: theorymill

definitions:
  pool: &pool
    name: theorymill

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: .

deployments:
  # One attempt of `theorymill sweep FILE.toml --work-pool theorymill`.
  - name: theorymill
    entrypoint: flows.sweep.worker.ordered_attempt
    work_pool: *pool

  # The paths that these two take are paths on the worker.
  - name: on a worker
    entrypoint: flows.sweep.flow.sweep
    parameters: { max_time: 1h }
    work_pool: *pool

  - name: on a worker
    entrypoint: flows.theory.flow.construct
    parameters: { max_time: 1h }
    work_pool: *pool

  - name: on a worker
    entrypoint: flows.ingest.ingest
    work_pool: *pool
