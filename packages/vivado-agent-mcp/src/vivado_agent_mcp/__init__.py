"""An MCP server that drives Vivado and Verdi, explains failures and gates bitstreams."""
