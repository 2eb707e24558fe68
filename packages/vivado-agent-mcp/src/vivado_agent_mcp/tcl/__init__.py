"""A persistent Tcl session, for Vivado and Verdi alike."""

from vivado_agent_mcp.tcl.quoting import command, quote
from vivado_agent_mcp.tcl.session import Reply, Session, SessionEnded

__all__ = ["Reply", "Session", "SessionEnded", "command", "quote"]
