"""An MCP server that finds the right lines in a team's HDL, docs and code."""
