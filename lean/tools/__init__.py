"""A prover's tools, defined once for the built-in agent and for the MCP server."""
