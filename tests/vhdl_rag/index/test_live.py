import os

import psutil
import pytest
from qdrant_client import QdrantClient

from tests.vhdl_rag.team import Repo, entity, ready
from vhdl_rag_mcp.index import footprint, parsers, words
from vhdl_rag_mcp.index.live import LiveIndex
from vhdl_rag_mcp.index.records import Document, Row
from vhdl_rag_mcp.index.server_shard import ServerShard
from vhdl_rag_mcp.index.shard import Scope
from vhdl_rag_mcp.index.worker import prepare
from vhdl_rag_mcp.settings import Qdrant, Settings


def document(name):
    made = Document.of("ip", 1, prepare(Row("a.vhd", ""), entity(name).encode(), None))
    made.passages[0].point = 0
    return made


def test_a_broken_shard_rebuilds_itself():
    index, blinker = LiveIndex(Qdrant(), ["ip"], lambda: None), document("blinker")
    index.put(blinker)
    index._shard.close()
    assert list(index.match({words.term("blinker"): 1}, Scope(), 5)) == blinker.passages
    index.close()


@pytest.mark.filterwarnings("ignore:Payload indexes")
def test_two_users_of_one_server_keep_their_points():
    url = os.environ.get("QDRANT_URL", ":memory:")
    server = QdrantClient(url)
    ours, theirs = ServerShard(server, url), ServerShard(server, url)
    ours.add(document("mine").passages)
    theirs.add(document("yours").passages)
    assert ours.match({words.term("yours"): 1}, Scope(), 5) == []
    theirs.remove([0])
    theirs.close()
    assert len(ours.match({words.term("mine"): 1}, Scope(["ip"], ["vhdl"]), 5)) == 1
    ours.close()
    assert not server.collection_exists(ours.collection)


def test_a_parser_that_hangs_costs_one_file(monkeypatch):
    pool = parsers.Parsers(Settings())
    monkeypatch.setattr(parsers, "FILE_SECONDS", 0.01)
    (slow,) = pool.prepare([(Row("slow.vhd", ""), entity("x").encode() * 50_000)], 1)
    monkeypatch.undo()
    (quick,) = pool.prepare([(Row("quick.vhd", ""), entity("x").encode())], 1)
    pool.close()
    assert (slow.skipped, quick.skipped) == ("the parser crashed or hung on it", "")


@pytest.mark.skipif(not psutil.LINUX, reason="reads each thread's priority")
def test_only_embedding_runs_at_low_priority(tmp_path, user):
    with user.window(Repo(tmp_path / "p", {"a.vhd": entity("a")}).path) as client:
        ready(client)
        threads = psutil.Process(client.pid).threads()
        assert footprint.NICENESS in {os.getpriority(os.PRIO_PROCESS, it.id) for it in threads}
        assert psutil.Process(client.pid).nice() == psutil.Process().nice()
