"""Our own timings that need no peer: starting, restarting, idling, editing and growing."""

import shutil
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import psutil

from benchmarks.bare import bare_server
from benchmarks.search import corpora, runs
from benchmarks.search.scoring import table
from benchmarks.search.systems import Ours
from tests.support import connect


def report(name, queries):
    ours = Ours()
    with tempfile.TemporaryDirectory() as home:
        corpus = Path(shutil.copytree(corpora.FOLDER / name, Path(home, name)))
        with runs.cold_start(ours, corpus, queries, home) as (run, client):
            small = replace(run)  # Its peak must not count the reindex below.
            busy = _query_ms_while_syncing(ours, client, name, queries)
            ours.wait_for_vectors(client)
            paused = _query_ms_after_a_pause(ours, client, queries)
            edit = _edit_to_hit(ours, client, corpus)
            ours.wait_for_vectors(client)
            idle = _idle_cpu(client.pid)
        bare, builder, listed, answered = _starts(ours, corpus, home)
    with runs.cold_start(ours, corpora.tenfold(name), queries) as (large, _):
        pass
    rows = [
        ("Spawn to `tools/list`, s", listed, bare, "a bare SDK server", "1.25"),
        ("The same for `vivado-agent-mcp`, s", builder, bare, "a bare SDK server", "1.25"),
        ("Restart to first answer, s", answered, bare, "a bare SDK server", "2"),
        ("Query that checks the work tree, ms", paused, small.query_ms, "at rest", ""),
        ("Query during a reindex, ms", busy, small.query_ms, "at rest", ""),
        ("Ten copies: to a search, s", large.words_seconds, small.words_seconds, "one", "11"),
        (
            "Ten copies: to all vectors, s",
            large.vectors_seconds,
            small.vectors_seconds,
            "one",
            "11",
        ),
        ("Ten copies: query, ms", large.query_ms, small.query_ms, "one", "3"),
        ("Ten copies: peak, MB", large.peak_mb, small.peak_mb, "one", ""),
    ]
    table(
        f"Starting and growing, on {name}",
        ["Measure", "Ours", "Against", "Which is", "Ratio", "Target"],
        [(what, it, other, which, it / other, most) for what, it, other, which, most in rows],
    )
    print(f"\nA saved edit is found after {edit:.2f} s. Idle for 10 s takes {idle:.2f} s of CPU.")


def _starts(ours, corpus, home, rounds=7):
    bare, builder, listed, answered = [], [], [], []
    for _ in range(rounds):
        for times, server in ((bare, bare_server()), (builder, connect("vivado-agent-mcp"))):
            began = time.perf_counter()
            with server as client:
                client.ask("list_tools")
                times.append(time.perf_counter() - began)
        began = time.perf_counter()
        with ours.start(corpus, home) as client:
            client.ask("list_tools")
            listed.append(time.perf_counter() - began)
            ours.wait_for_words(client)
            answered.append(time.perf_counter() - began)
    return median(bare), median(builder), median(listed), median(answered)


def _query_ms_while_syncing(ours, client, name, queries):
    sync = threading.Thread(target=lambda: client.call("reindex_repository", repository=name))
    sync.start()
    times = []
    while sync.is_alive():
        began = time.perf_counter()
        ours.search(client, queries[len(times) % len(queries)]["query"], 5)
        times.append(time.perf_counter() - began)
    return median(times) * 1000


def _query_ms_after_a_pause(ours, client, queries):
    times = []
    for query in queries[:7]:
        time.sleep(1.1)
        began = time.perf_counter()
        ours.search(client, query["query"], 5)
        times.append(time.perf_counter() - began)
    return median(times) * 1000


def _edit_to_hit(ours, client, corpus):
    """From the worst moment: just after a search has checked the work tree."""
    time.sleep(1)
    ours.search(client, "reset", 1)
    began = time.perf_counter()
    (corpus / "saved.vhd").write_text("entity just_saved is\nend entity;\n")
    while ours.places(ours.search(client, "just_saved", 1))[0].path != "saved.vhd":
        time.sleep(0.02)
    return time.perf_counter() - began


def _idle_cpu(pid):
    before = sum(psutil.Process(pid).cpu_times()[:2])
    time.sleep(10)
    return sum(psutil.Process(pid).cpu_times()[:2]) - before
