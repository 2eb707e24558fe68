"""Search quality and speed over MCP, beside the peers. Run `python -m benchmarks.search`."""
