"""Running under Prefect: the server, deployments, leases and cancellation."""
