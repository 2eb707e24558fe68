"""The MCP face: parameters in, envelope out."""
