"""This server and its peers, each driven over MCP in the same few steps."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.search.scoring import Place
from tests.support import ROOT, connect

PEERS = ROOT / "build" / "peers"
HERE = Path(__file__).parent
MODEL = "Xenova/all-MiniLM-L6-v2"
THREADS = min(4, os.cpu_count())
_QUIET = ("--log-level", "ERROR")


class Ours:
    name = "vhdl-rag-mcp"

    def __init__(self, mode="hybrid"):
        self.mode = mode

    def start(self, corpus, home):
        return connect(self.name, cwd=corpus, home=home)

    def wait_for_words(self, client):
        self.search(client, "reset", 5)

    def wait_for_vectors(self, client):
        def ready():
            reply = client.call("repository_status")
            if reply["evidence"]["notes"] or "failing" in reply["summary"]:
                sys.exit(reply["summary"])
            return reply["evidence"]["repositories"][0]["state"] == "ready"

        _poll(ready)

    def search(self, client, query, limit):
        return client.result("search_knowledge", query=query, limit=limit, mode=self.mode)

    def places(self, result):
        hits = result.structured_content["evidence"]["hits"]
        return [Place(hit["path"], hit["start_line"], hit["end_line"]) for hit in hits]


class Corvidex:
    """On our model and with no reranker, because its own do not download everywhere."""

    name = "corvidex-mcp 0.1.0"
    _python = PEERS / "corvidex" / "bin" / "python"

    def install(self):
        if not self._python.exists():
            # It loads an SQLite extension, which conda-forge's Python allows.
            create = ["micromamba", "create", "-qy", "-p", PEERS / "corvidex", "-c", "conda-forge"]
            subprocess.run([*create, "python=3.12"], check=True)
            _install(self._python, "corvidex-mcp==0.1.0", "tokenizers<1")
            _install(self._python, "tree-sitter-language-pack==0.13.0")

    def start(self, corpus, home):
        config = Path(home, "corvidex.toml")
        models = "".join(f'{domain}_model = "{MODEL}"\n' for domain in ("hdl", "docs", "code"))
        config.write_text(
            f"data_dir = '{home}/corvidex'\n[embeddings]\n{models}"
            f"rerank_enabled = false\ndense_threads = {THREADS}\ndense_max_tokens = 512\n"
        )
        command = [self._python, "-P", HERE / "launch_corvidex.py", "--config", config]
        return connect(self.name, cwd=corpus, home=home, command=command, args=_QUIET)

    def wait_for_words(self, client):
        _poll(lambda: "sync: idle" in client.result("repository_status").content[0].text)

    wait_for_vectors = wait_for_words

    def search(self, client, query, limit):
        return client.result("search_knowledge", query=query, limit=limit)

    def places(self, result):
        found = re.findall(r"^- source: [^:]+:(.+):(\d+)-(\d+)$", result.content[0].text, re.M)
        lines_shown = 40
        return [Place(p, int(a), min(int(b), int(a) + lines_shown - 1)) for p, a, b in found]


class Semble:
    """On a static model distilled from ours, because its own does not download everywhere."""

    name = "semble 0.7.0"
    _python = PEERS / "semble" / "bin" / "python"
    _model = PEERS / "semble-model"

    def install(self):
        if not self._python.exists():
            subprocess.run(["uv", "venv", "-q", PEERS / "semble"], check=True)
            _install(self._python, "semble[mcp]==0.7.0", "tokenizers<1")
        if not self._model.exists():
            distil = ["uv", "run", "-q", "--no-project", "--python", self._python]
            script = ["--with", "onnxruntime", HERE / "distil_model.py", MODEL, self._model]
            subprocess.run([*distil, *script], check=True)

    @contextmanager
    def start(self, corpus, home):
        self._corpus = corpus
        env = {"SEMBLE_MODEL_NAME": self._model, "SEMBLE_CACHE_LOCATION": Path(home, "semble")}
        command = [self._python.with_name("semble")]
        with connect(self.name, cwd=corpus, home=home, env=env, command=command) as client:
            yield client

    def wait_for_words(self, client):
        self.search(client, "reset", 5)

    def wait_for_vectors(self, client):
        """Its first search has waited for them."""

    def search(self, client, query, limit):
        everything = {"content": "all", "max_snippet_lines": None}
        return client.result("search", query=query, repo=self._corpus, top_k=limit, **everything)

    def places(self, result):
        hits = json.loads(result.content[0].text).get("results", [])
        return [Place(hit["file_path"], hit["start_line"], hit["end_line"]) for hit in hits]


def peers():
    """Those that can be installed here."""
    for peer in (Corvidex(), Semble()):
        try:
            peer.install()
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"Leaving out {peer.name}, which could not be installed: {error}")
            shutil.rmtree(peer._python.parent.parent, ignore_errors=True)
        else:
            yield peer


def _install(python, *requirements):
    install = ["uv", "pip", "install", "-q", "--compile-bytecode", "--python", python]
    subprocess.run([*install, *requirements], check=True)


def _poll(finished, seconds=600):
    deadline = time.monotonic() + seconds
    while not finished():
        if time.monotonic() > deadline:
            sys.exit(f"No index after {seconds} s.")
        time.sleep(0.1)
