"""Bare JSON-RPC on stdio, which can misbehave as no SDK client will, and costs less a call."""

import json
import subprocess
from contextlib import contextmanager

import psutil

from fpga_mcp_core import processes
from tests.hosts.running import PROGRAMS
from tests.support import environment


class Wire:
    def __init__(self, process):
        self.process = process
        client = {"name": "test", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.send("initialize", hello, id="hello")
        assert "result" in self.receive()
        self.send("notifications/initialized", {})

    def send(self, method, params, **more):
        message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def start(self, number, tool, arguments):
        self.send("tools/call", {"name": tool, "arguments": arguments}, id=number)

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def call(self, tool, arguments):
        self.start("now", tool, arguments)
        while (reply := self.receive()).get("id") != "now":
            pass
        return reply["result"]["structuredContent"]

    def work(self, calls, count):
        for number in range(count):
            tool, arguments, says = calls[number % len(calls)]
            assert says in self.call(tool, arguments)["summary"]

    def family(self):
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]


@contextmanager
def wire(server, project, env=None):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    env = environment(project.with_name("home"), env)
    with subprocess.Popen([PROGRAMS / server], cwd=project, env=env, **options) as process:
        try:
            yield Wire(process)
        finally:
            processes.kill_tree(process.pid)
