"""Background work that outlives the server, with its state on disk."""

from vivado_agent_mcp.jobs.commands import cancel, start, status
from vivado_agent_mcp.jobs.record import Job, State, Status, Step, create, load

__all__ = ["Job", "State", "Status", "Step", "cancel", "create", "load", "start", "status"]
