"""The least that an MCP server on the Python SDK can cost."""

import sys

from tests.support import connect

_SERVER = """
from mcp.server import MCPServer
server = MCPServer("bare")
async def ping() -> dict[str, str]: return {}
server.tool()(ping)
server.run()
"""


def bare_server():
    return connect("bare", command=[sys.executable, "-c", _SERVER])
