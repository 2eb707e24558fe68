"""The result envelope, tool declarations and serving that the FPGA MCP servers share."""
