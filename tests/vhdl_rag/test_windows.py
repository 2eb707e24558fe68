"""Several servers on one data folder, some of them killed."""

import random
import subprocess
import sys
import time
from contextlib import ExitStack

import psutil
import pytest
from filelock import FileLock, Timeout

from tests.vhdl_rag.team import Repo, entity, eventually, finds, ready, statuses
from vhdl_rag_mcp.index.catalogue import Catalogue, Header
from vhdl_rag_mcp.index.records import Row


def release(number):
    return {f"u{n}.vhd": entity(f"r{number}_u{n}_x") for n in range(150)}


def is_held(lock):
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True


def kill_during_sync(client, user, delay):
    (lock,) = user.data.glob("sources/*/lock")
    sync = client.portal.start_task_soon(client.client.call_tool, "sync_repositories", {})
    eventually(lambda: is_held(lock) or sync.done())
    time.sleep(delay)
    psutil.Process(client.pid).kill()


def test_three_windows_see_a_commit_also_after_one_is_killed(tmp_path, user):
    repo = Repo(tmp_path / "ip", release(0))
    user.configure({"name": "ip", "url": repo.url})
    with ExitStack() as stack:
        windows = [stack.enter_context(user.window()) for _ in range(3)]
        assert all(finds(window, "r0_u7_x") for window in windows)
        repo.commit(release(1))
        windows[0].call("sync_repositories")
        eventually(lambda: all(finds(window, "r1_u7_x") for window in windows))

        repo.commit(release(2))
        kill_during_sync(windows.pop(), user, delay=0.05)
        windows[0].call("sync_repositories")
        eventually(lambda: all(finds(window, "r2_u7_x") for window in windows))
        assert [ready(window)["ip"]["indexed_commit"] for window in windows] == [repo.head] * 2


def test_a_kill_leaves_a_whole_index_and_the_next_start_finishes(tmp_path, user):
    repo = Repo(tmp_path / "ip", release(0))
    commits = {repo.head: 0}
    user.configure({"name": "ip", "url": repo.url})
    for number, delay in enumerate([0, 0.02, 0.15, 0.3], 1):
        with user.window() as client:
            eventually(lambda: statuses(client)["ip"]["last_sync"])
            assert statuses(client)["ip"]["indexed_commit"] == repo.head
            commits[repo.commit(release(number))] = number
            kill_during_sync(client, user, delay)
        repo.path.rename(tmp_path / "away")  # So that only what survived can answer.
        with user.window() as client:
            assert finds(client, "clk")
            survivor = commits[statuses(client)["ip"]["indexed_commit"]]
            assert survivor in (number - 1, number)
            assert all(finds(client, f"r{survivor}_u{n}_x") for n in (0, 77, 149))
        (tmp_path / "away").rename(repo.path)


def test_a_kill_inside_the_transaction_is_rolled_back(tmp_path):
    catalogue = Catalogue(tmp_path / "catalogue")
    catalogue.write(Header(), "good", [], [Row("kept", "1")], {}, [])
    dying = """
import os, pathlib, sys
from vhdl_rag_mcp.index.catalogue import Catalogue, Row
def rows():
    yield from (Row(str(n), "1", text=bytes(100_000)) for n in range(100))
    os._exit(9)
catalogue = Catalogue(pathlib.Path(sys.argv[1]))
catalogue.write(catalogue.header(), "bad", [], rows(), {}, ["kept"])
"""
    assert subprocess.run([sys.executable, "-c", dying, catalogue.path]).returncode == 9
    assert catalogue.path.stat().st_size > 1_000_000, "the update had reached the file"
    header, known = catalogue.known()
    assert (header.commit, list(known)) == ("good", ["kept"])


@pytest.mark.parametrize("pattern", ["*.catalogue", "*.sqlite", "mirror.git/**/*"])
def test_damaged_files_are_rebuilt(tmp_path, user, pattern):
    user.configure({"name": "ip", "url": Repo(tmp_path / "ip", {"a.vhd": entity("blinker")}).url})
    with user.window() as client:
        ready(client)
    damaged = [file for file in user.data.glob(f"sources/*/{pattern}") if file.is_file()]
    assert damaged
    for file in damaged:
        file.chmod(0o600)
        file.write_bytes(random.Random(0).randbytes(5000))
    with user.window() as client:
        assert ready(client)["ip"]["state"] == "ready"
        assert finds(client, "blinker", mode="dense")


def test_two_projects_of_one_name_never_meet(tmp_path, user):
    one = Repo(tmp_path / "one" / "fpga", {"a.vhd": entity("only_one")})
    two = Repo(tmp_path / "two" / "fpga", {"a.vhd": entity("only_two")})
    with user.window(one.path) as first, user.window(two.path) as second:
        seen = [finds(it, name) for it in (first, second) for name in ("only_one", "only_two")]
    assert seen == [True, False, False, True]
    assert one.git("status", "--porcelain", "--ignored") == ""


def test_a_killed_window_leaves_nothing_for_long(tmp_path, user):
    repo = Repo(tmp_path / "p", {"a.vhd": entity("blinker")})
    (scratch := tmp_path / "tmp").mkdir()
    with user.window(repo.path, env={"TMPDIR": scratch}) as client:
        assert finds(client, "blinker")
        children = psutil.Process(client.pid).children()
        psutil.Process(client.pid).kill()
    eventually(lambda: all(not it.is_running() or it.status() == "zombie" for it in children))
    assert list(scratch.glob("vhdl-rag-*"))
    with user.window(repo.path, env={"TMPDIR": scratch}) as client:
        assert finds(client, "blinker")
    assert list(scratch.glob("vhdl-rag-*")) == []
