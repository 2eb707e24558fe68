import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from tests.support import connect, environment

TOY = [sys.executable, str(Path(__file__).with_name("toy.py"))]


@pytest.fixture(scope="module")
def toy():
    with connect("toy", command=TOY, env={"REPLY_SECONDS": 1}) as client:
        yield client


def run(tmp_path, *args, **options):
    env = environment(tmp_path)
    return subprocess.run([*TOY, *args], env=env, capture_output=True, text=True, **options)


def test_a_declaration_gives_schema_and_annotations(toy):
    greet, misbehave, _ = toy.ask("list_tools").tools
    assert greet.description == "Greet someone.\n\nUse when meeting."
    assert greet.input_schema["required"] == ["name"]
    assert greet.input_schema["properties"]["tone"]["enum"] == ["warm", "dry"]
    assert greet.annotations.read_only_hint
    assert misbehave.annotations.destructive_hint


def test_text_content_is_the_same_envelope(toy):
    result = toy.result("greet", name="Ωmega", times=None)
    assert json.loads(result.content[0].text) == result.structured_content
    assert result.structured_content == {
        "ok": True,
        "state_changed": False,
        "summary": "Hello Ωmega.",
        "evidence": {"tone": "warm", "also": []},
        "recommended_actions": [],
        "error_code": None,
    }


@pytest.mark.parametrize(
    ("tool", "arguments", "code", "says"),
    [
        ("greet", {}, "INVALID_ARGUMENTS", "name: Field required"),
        ("greet", {"name": "a", "times": 0}, "INVALID_ARGUMENTS", "greater than or equal to 1"),
        ("greet", {"name": "a", "time": 2}, "INVALID_ARGUMENTS", "No parameter 'time' in greet"),
        ("great", {}, "UNKNOWN_TOOL", "greet"),
        ("misbehave", {"how": "refuse"}, "REFUSED", "No."),
        ("misbehave", {"how": "crash"}, "INTERNAL_ERROR", "KeyError"),
        ("misbehave", {"how": "garbage"}, "INTERNAL_ERROR", "serialize"),
        ("misbehave", {"how": "hang"}, "TIMEOUT", "did not finish"),
    ],
)
def test_every_failure_is_an_envelope(toy, tool, arguments, code, says):
    result = toy.result(tool, **arguments)
    assert result.is_error
    assert result.structured_content["error_code"] == code
    assert says in result.structured_content["summary"]
    assert toy.call("greet", name="again")["ok"]


def test_a_name_that_is_not_utf8_is_escaped(toy, tmp_path):
    shown = r"caf\udce9.vhd"
    result = toy.result("misbehave", how="name a file")
    assert (result.content[0].text, result.structured_content["summary"]) == (shown, shown)
    assert result.structured_content["evidence"] == {shown: [shown]}
    assert run(tmp_path, "misbehave", "name a file").stdout == f"{shown}\n"


def test_cancelling_stops_the_tool_and_spares_the_server(tmp_path):
    witness, working = tmp_path / "stopped", threading.Event()

    async def on_progress(*_):
        working.set()

    with connect("toy", command=TOY) as toy:
        pending = toy.portal.start_task_soon(
            lambda: toy.client.call_tool(
                "linger", {"witness": str(witness)}, progress_callback=on_progress
            )
        )
        assert working.wait(20)
        pending.cancel()
        deadline = time.monotonic() + 10
        while not witness.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        assert witness.exists()
        assert toy.call("greet", name="again")["ok"]


def test_only_protocol_reaches_stdout(tmp_path):
    hello = {
        "protocolVersion": "2024-11-05",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    noisy = {"name": "misbehave", "arguments": {"how": "print"}}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        TOY, env=environment(tmp_path), stdin=pipe, stdout=pipe, stderr=pipe, text=True
    ) as server:
        for number, (method, params) in enumerate([("initialize", hello), ("tools/call", noisy)]):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            assert "result" in json.loads(server.stdout.readline())
        rest, stray = server.communicate()
    assert rest == ""
    assert "from a native library" in stray
    assert "child" in stray


def test_a_piped_smoke_test_gets_its_reply(tmp_path):
    request = '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}\n'
    assert json.loads(run(tmp_path, input=request).stdout)["error"]["code"] == -32602


def test_a_tool_is_also_a_command(tmp_path):
    readable = run(tmp_path, "greet", "you", "--tone", "dry", "--also", "a", "--also", "b")
    assert readable.stdout == "Hello you.\n  tone: dry\n  also: [a, b]\n"
    assert json.loads(run(tmp_path, "greet", "you", "--json").stdout)["summary"] == "Hello you."
    refused = run(tmp_path, "misbehave", "refuse")
    assert (refused.returncode, refused.stderr) == (1, "REFUSED: No.\n")
    assert "Greet someone" in run(tmp_path, "--help").stdout


def test_real_probes_run_only_when_asked_and_a_crash_fails_the_selftest(tmp_path):
    assert "first assumption" not in run(tmp_path, "--selftest").stdout
    done = run(tmp_path, "--selftest", "--real-tools")
    assert "ok    first assumption   holds\nFAIL  licensed tool      KeyError" in done.stdout
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "toy 1.0 fails on licensed tool.")
