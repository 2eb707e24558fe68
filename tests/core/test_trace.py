import json
import sys
from pathlib import Path

import pytest

from fpga_mcp_core.redaction import redact
from tests.support import connect

TOY = [sys.executable, Path(__file__).with_name("toy.py")]


@pytest.mark.parametrize(
    "written",
    [
        "git clone https://me:hunter2hunter2@git.example.com/fpga.git",
        "https://hunter2hunter2@git.example.com/fpga.git",
        "Authorization: Bearer hunter2hunter2",
        "Authorization: Basic hunter2hunter2",
        "https://example.com/?access_token=hunter2hunter2&page=2",
        'api_key = "two hunter2hunter2"',
        '{"text": "{\\"password\\": \\"hunter2hunter2\\"}"}',
        "set ::env(DB_PASSWORD) hunter2hunter2",
        "upload --token hunter2hunter2",
    ],
)
def test_secrets_are_removed(written):
    assert "hunter2" not in redact(written)
    assert "[hidden]" in redact(written)


def test_ordinary_text_stays():
    text = "git@example.com:fpga/uart.git, https://example.com/a@b, the token ring, token <= '1';"
    assert redact(text) == text


def test_there_is_no_trace_unless_asked(tmp_path):
    with connect("toy", home=tmp_path, command=TOY) as toy:
        toy.call("greet", name="you")
    assert [file.name for file in (tmp_path / "state" / "toy").iterdir()] == ["server.log"]


def test_the_trace_holds_both_directions_clipped_and_without_secrets(tmp_path):
    env = {"QDRANT_API_KEY": "from-the-environment"}
    with connect("toy", home=tmp_path, env=env, args=["--trace"], command=TOY) as toy:
        toy.call("greet", name="from-the-environment", password="misplaced")
        toy.call("greet", name="x" * 100_000)
    text = (tmp_path / "state" / "toy" / "trace" / "trace.jsonl").read_text()
    calls = [it for it in map(json.loads, text.splitlines()) if it["method"] == "tools/call"]
    assert calls[0]["params"]["arguments"] == {"name": "[hidden]", "password": "[hidden]"}
    assert calls[1]["result"]["structuredContent"]["error_code"] == "INVALID_ARGUMENTS"
    assert calls[0]["id"] == calls[1]["id"]
    assert len(calls) == 4
    assert len(text) < 20_000
