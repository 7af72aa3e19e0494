"""Running Lean: toolchains, projects, sandboxed processes and the pool of warm ones."""
