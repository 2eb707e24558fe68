"""Run under mcp 1.2.0, which stands for old hosts: call a program or an SSE URL, and print JSON."""

import asyncio
import json
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client


async def main(target, calls):
    program = StdioServerParameters(command=target, env=dict(os.environ))
    transport = sse_client(target) if target.startswith("http") else stdio_client(program)
    async with transport as streams, ClientSession(*streams) as session:
        seen = {
            "protocol": (await session.initialize()).protocolVersion,
            "tools": len((await session.list_tools()).tools),
            "results": [(await session.call_tool(*call)).model_dump() for call in calls],
        }
        await session.list_prompts()
        await session.list_resources()
        print(json.dumps(seen), flush=True)


asyncio.run(main(sys.argv[1], json.loads(sys.argv[2])))
