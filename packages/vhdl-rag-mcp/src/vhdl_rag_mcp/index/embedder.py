"""Filling in dense vectors behind the searches, at low priority."""

import logging
import random
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING

from fpga_mcp_core import call
from vhdl_rag_mcp.index import footprint
from vhdl_rag_mcp.index.live import LiveIndex, batches
from vhdl_rag_mcp.index.records import Document
from vhdl_rag_mcp.index.vectors import Vectors
from vhdl_rag_mcp.settings import Embeddings
from vhdl_rag_mcp.sources.git import redact

if TYPE_CHECKING:
    from vhdl_rag_mcp.index.models import Model

log = logging.getLogger(__name__)

_BATCH = 128


class Embedder:
    def __init__(self, settings: Embeddings, stores: Mapping[str, Vectors]) -> None:
        self.models: dict[str, Model] = {}  # By domain, once loaded.
        self.notes: dict[str, str] = {}  # By repository.
        self._restored = threading.Event()  # The vectors on disk are in the shard.
        self.idle = threading.Event()
        self.needed = threading.Event()  # Most commands would only pay for loading the model.
        if not call.is_last():
            self.needed.set()
        self._settings = settings
        self._stores = stores
        self._problems: dict[str, str] = {}
        self._wanted = threading.Event()
        self._closed = False
        self._waking = threading.Lock()
        self._working = threading.Lock()

    @property
    def problem(self) -> str:
        return " ".join(list(self._problems.values()))

    def start(self, index: LiveIndex, may_begin: Callable[[], object]) -> None:
        threading.Thread(target=self._run, args=(index, may_begin), daemon=True).start()

    def wake(self, retry: bool = False) -> None:
        if retry:
            self._problems = {}
        with self._waking:
            self.idle.clear()
            self._wanted.set()

    def wait_for_stored(self) -> None:
        """For a command, which gets no second chance to use the vectors on disk."""
        if call.is_last() and any(store.models() for store in self._stores.values()):
            self.needed.set()
            call.wait(self._restored.wait, 30)

    def close(self) -> None:
        self._closed = True
        self._wanted.set()
        # ONNX Runtime aborts the process if Python shuts down while it is running.
        if self._working.acquire(timeout=1):
            self._working.release()

    def _run(self, index: LiveIndex, may_begin: Callable[[], object]) -> None:
        self.needed.wait()
        threads = self._settings.threads or footprint.cores()
        with ThreadPoolExecutor(threads, initializer=footprint.lower_this_thread) as pool:
            while self._wanted.wait() and not self._closed:
                may_begin()
                self._wanted.clear()
                with self._working:
                    try:
                        self._fill(index, pool)
                        self._problems.pop("", None)
                    except Exception as error:
                        if not self._closed:
                            log.exception("Embedding stopped")
                            self._problems[""] = f"Embedding stopped: {error}."
                footprint.release_memory()
                self._restored.set()
                with self._waking:
                    if not self._wanted.is_set():
                        self.idle.set()

    def _fill(self, index: LiveIndex, pool: ThreadPoolExecutor) -> None:
        missing = [
            (name, model, self._restore(index, self._stores[name], model, documents))
            for name in self._stores
            for model, documents in self._unembedded(index, name).items()
        ]
        self._restored.set()
        for name, model, documents in missing:
            store = self._stores[name]
            # In a different order, windows that share a source share the work as well.
            random.shuffle(documents)
            for group in _groups(documents):
                if self._closed or self._wanted.is_set():
                    return
                texts = list(_texts(group) - store.get(model.key, _texts(group)).keys())
                for batch in batches(texts, 4 * _BATCH):
                    vectors = pool.map(partial(self._embed, model), batch)
                    store.put(model.key, dict(zip(batch, vectors, strict=True)))
                self._restore(index, store, model, group)
            if documents:
                store.trim(_texts(index.documents([name])))

    def _embed(self, model: "Model", text: str) -> bytes:
        if self._closed:
            raise InterruptedError
        return model.passage(text)

    def _restore(
        self, index: LiveIndex, store: Vectors, model: "Model", documents: list[Document]
    ) -> list[Document]:
        """Move stored vectors into the shard, and return the documents that lack some."""
        missing = []
        for group in _groups(documents):
            stored = store.get(model.key, _texts(group))
            for document in group:
                vectors = [stored.get(passage.description, b"") for passage in document.passages]
                if all(vectors):
                    index.set_vectors(document, model.space, *model.unpack(vectors))
                else:
                    missing.append(document)
        return missing

    def _unembedded(self, index: LiveIndex, name: str) -> dict["Model", list[Document]]:
        with index.lock:
            documents = list(index.shelves[name].unembedded)
        grouped: dict[Model, list[Document]] = {}
        for document in documents:
            if model := self._model(document.domain):
                grouped.setdefault(model, []).append(document)
        if grouped and name not in self.notes:
            earlier = self._stores[name].models()
            new = ", ".join(model.key for model in grouped if model.key not in earlier)
            changed = f"The model changed, so passages are re-embedded with {new}."
            self.notes[name] = changed if earlier and new else ""
        return grouped

    def _model(self, domain: str) -> "Model | None":
        by_domain = self._settings.by_domain()
        setting = by_domain[domain]
        if domain not in self.models and setting not in self._problems:
            try:
                from vhdl_rag_mcp.index.models import Model

                footprint.release_memory()
                model = Model(setting, download=True)
                footprint.release_memory()
                self.models |= {d: model for d, its in by_domain.items() if its == setting}
            except Exception as error:
                log.warning("Could not load %s: %s", setting, error)
                self._problems[setting] = _explain(setting, error)
        return self.models.get(domain)


def _explain(setting: str, error: Exception) -> str:
    return (
        f"The model {setting} could not be loaded ({redact(str(error))[:200].rstrip('.')}). "
        "With no network, run `vhdl-rag-mcp fetch-model FOLDER` elsewhere and name that folder "
        "under [embeddings]."
    )


def _texts(documents: Iterable[Document]) -> set[str]:
    return {passage.description for document in documents for passage in document.passages}


def _groups(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Enough passages at a time to be worth a transaction."""
    group, size = [], 0
    for document in documents:
        group.append(document)
        size += len(document.passages)
        if size >= _BATCH:
            yield group
            group, size = [], 0
    if group:
        yield group
