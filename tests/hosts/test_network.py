import http.client
import json
import os
import sys
from urllib.parse import urlsplit

import anyio
import pytest
from mcp import Client
from mcp.client.sse import sse_client

from tests.hosts.running import ASK, PROGRAMS, SERVERS, TOKEN, listening, run

BUILD = [PROGRAMS / "vivado-agent-mcp"]
BEARER = {"Authorization": f"Bearer {TOKEN}"}
HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}


def summary(server, transport):
    async def converse():
        async with Client(transport) as client:
            return await client.call_tool(*ASK[server][:2])

    return anyio.run(converse).structured_content["summary"]


def status(url, headers=None, method=None):
    parts = urlsplit(url)
    method = method or ("GET" if url.endswith("/sse") else "POST")
    usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    connection = http.client.HTTPConnection(parts.netloc, timeout=20)
    try:
        body = json.dumps(HELLO) if method == "POST" else None
        connection.request(method, parts.path, body, usual | (headers or {}))
        return connection.getresponse().status
    finally:
        connection.close()


@pytest.fixture(scope="module", params=["http", "sse"])
def server(request, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with listening(BUILD, request.param, home, "--allow-host", "eda.example.com") as running:
        yield running


@pytest.mark.parametrize("transport", ["http", "sse"])
@pytest.mark.parametrize("name", SERVERS)
def test_the_token_works_in_the_url_and_is_never_logged(tmp_path, name, transport):
    settings = tmp_path / "config" / "vhdl-rag" / "config.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text('log_level = "DEBUG"')
    with listening([PROGRAMS / name], transport, tmp_path, "--trace") as running:
        for _ in range(2):
            url = running.url()
            assert ASK[name][2] in summary(name, url if transport == "http" else sse_client(url))
        running.process.terminate()
        said = running.process.stderr.read()
    assert running.process.returncode == 0 or sys.platform == "win32"
    kept = [file.read_text("utf-8") for file in (tmp_path / "state").rglob("*.*l*")]
    assert sum(ASK[name][0] in text for text in kept) == 2, "the log and the trace"
    assert not any(TOKEN in text for text in [said, *kept])


def test_the_token_works_as_a_header(server):
    assert status(server.url(token=""), BEARER) == 200
    if server.path == "/sse":
        assert "5 ports" in summary("vivado-agent-mcp", sse_client(server.url(""), BEARER))


def test_nothing_is_served_without_the_token(server):
    assert status(server.url(token="")) == 401
    assert status(server.url(token=TOKEN[:-1])) == 401
    assert status(server.url(token="%C3%A9")) == 401
    assert status(server.url(token=""), {"Authorization": f"Bearer {TOKEN}x"}) == 401
    assert status(server.url(token=""), {"Authorization": "Bearer "}) == 401
    assert status(f"{server.base}/messages") == 401


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"Origin": "http://localhost:3000"}, 200),
        ({"Host": "eda.example.com:8000"}, 200),
        ({"Origin": "https://other.example.com"}, 403),
        ({"Origin": "http://localhost.example.com"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "other.example.com"}, 421),
    ],
)
def test_origin_and_host_are_checked(server, headers, expected):
    assert status(server.url(), headers) == expected


def test_a_wrong_path_or_method_is_told_so(server):
    assert status(f"{server.base}/{TOKEN}/other") == 404
    assert status(server.url(), method="PUT") == 405


def test_a_port_in_use_is_explained(server, tmp_path):
    port = str(urlsplit(server.base).port)
    done = run("vivado-agent-mcp", "serve", "--transport", "http", "--port", port, home=tmp_path)
    assert done.returncode == 1
    assert done.stderr.startswith("ADDRESS_UNAVAILABLE")


def test_a_token_is_made_once_and_kept_private(tmp_path):
    path = tmp_path / "state" / "vivado-agent" / "token"
    with listening(BUILD, "http", tmp_path, token=""):
        made = path.read_text()
    with listening(BUILD, "http", tmp_path, token="") as running:
        assert (status(running.url(made)), status(running.url(token=""))) == (200, 401)
    if os.name == "posix":
        assert path.stat().st_mode & 0o777 == 0o600
        path.chmod(0o644)
        refused = run("vivado-agent-mcp", "serve", "--transport", "http", home=tmp_path)
        assert "Other users can read" in refused.stderr


def test_a_short_token_is_refused(tmp_path):
    env = {"FPGA_MCP_TOKEN": "1234"}
    done = run("vivado-agent-mcp", "serve", "--transport", "sse", home=tmp_path, env=env)
    assert (done.returncode, done.stderr[:9]) == (1, "BAD_TOKEN")
