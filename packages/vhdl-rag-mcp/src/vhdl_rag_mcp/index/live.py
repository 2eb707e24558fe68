"""What one window can search right now: its documents in memory, mirrored in a shard."""

import itertools
import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from fpga_mcp_core import ToolError
from vhdl_rag_mcp.index.records import Document, Passage
from vhdl_rag_mcp.index.shard import EmbeddedShard, Scope, Scored, Shard
from vhdl_rag_mcp.settings import Qdrant
from vhdl_rag_mcp.sources.git import redact

if TYPE_CHECKING:
    from numpy.typing import NDArray

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH = 128


def batches(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


class Shelf:
    """One repository's documents, and the counts that BM25 needs."""

    def __init__(self) -> None:
        self.documents: dict[str, Document] = {}
        self.frequencies: Counter[int] = Counter()  # How many passages hold each term.
        self.size = 0
        self.unembedded: set[Document] = set()

    def pending(self) -> int:
        """How many passages have no vector yet."""
        return sum(len(document.passages) for document in list(self.unembedded))


class LiveIndex:
    """Thread-safe. Hold `lock` to see one state across several calls."""

    def __init__(
        self, qdrant: Qdrant, repositories: Iterable[str], on_missing_vectors: Callable[[], None]
    ) -> None:
        self.lock = threading.RLock()
        self.shelves = {name: Shelf() for name in repositories}
        self.problem = ""
        self._qdrant = qdrant
        self._on_missing_vectors = on_missing_vectors
        self._passages: dict[int, Passage] = {}
        self._points = itertools.count()
        self._spaces: set[str] = set()
        self._shard: Shard | None = None
        self._closed = False

    def put(self, document: Document) -> None:
        with self.lock:
            self.remove(document.repository, document.path)
            shelf = self.shelves[document.repository]
            shelf.documents[document.path] = document
            shelf.size += len(document.passages)
            if document.passages:
                shelf.unembedded.add(document)
            for passage in document.passages:
                passage.point = next(self._points)
                self._passages[passage.point] = passage
                shelf.frequencies.update(passage.terms)
            self._use(lambda shard: _add(shard, document.passages))

    def remove(self, repository: str, path: str) -> None:
        with self.lock:
            shelf = self.shelves[repository]
            if not (document := shelf.documents.pop(path, None)):
                return
            shelf.size -= len(document.passages)
            shelf.unembedded.discard(document)
            for passage in document.passages:
                del self._passages[passage.point]
                shelf.frequencies.subtract(passage.terms)
            self._use(lambda shard: shard.remove([p.point for p in document.passages]))

    def set_vectors(
        self, document: Document, space: str, vectors: "NDArray[Any]", direction: "NDArray[Any]"
    ) -> None:
        """`vectors` has a row for each of the document's passages."""

        def store(shard: Shard) -> None:
            if space not in self._spaces:
                shard.add_space(space, len(direction))
                self._spaces.add(space)
            for batch in batches(list(zip(document.passages, vectors, strict=True)), _BATCH):
                shard.set_vectors(space, {passage.point: row.tolist() for passage, row in batch})

        with self.lock:
            shelf = self.shelves[document.repository]
            if document in shelf.unembedded:
                self._use(store)
                document.direction = direction
                shelf.unembedded.discard(document)

    def match(self, terms: Mapping[int, float], scope: Scope, limit: int) -> dict[Passage, float]:
        return self._found(lambda shard: shard.match(terms, scope, limit))

    def nearest(
        self, space: str, vector: list[float], scope: Scope, limit: int
    ) -> dict[Passage, float]:
        return self._found(
            lambda shard: (
                shard.nearest(space, vector, scope, limit) if space in self._spaces else []
            )
        )

    def documents(self, repositories: Iterable[str]) -> list[Document]:
        with self.lock:
            return [doc for name in repositories for doc in self.shelves[name].documents.values()]

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self._drop_shard()

    def _found(self, query: Callable[[Shard], Scored]) -> dict[Passage, float]:
        with self.lock:
            return {self._passages[point]: score for point, score in self._use(query)}

    def _use(self, work: Callable[[Shard], Result]) -> Result:
        """Whatever has gone wrong with a shard, the cure is a new one."""
        if self._closed:
            raise ToolError("SETTINGS_CHANGED", "The settings changed meanwhile. Call again.")
        if self._shard:
            try:
                return work(self._shard)
            except Exception:
                log.exception("The shard failed and will be rebuilt")
                self._drop_shard()
        try:
            self._shard = self._new_shard()
            _add(self._shard, list(self._passages.values()))
            return work(self._shard)
        except Exception as error:
            self._drop_shard()
            raise ToolError("INDEX_UNAVAILABLE", f"Qdrant failed: {redact(str(error))}.") from error
        finally:
            for passage in self._passages.values():
                self.shelves[passage.document.repository].unembedded.add(passage.document)
            self._on_missing_vectors()

    def _new_shard(self) -> Shard:
        self.problem = ""
        if self._qdrant.mode == "server":
            try:
                from vhdl_rag_mcp.index import server_shard

                return server_shard.connect(self._qdrant.url, self._qdrant.api_key)
            except ImportError:
                cause = "needs qdrant-client: install vhdl-rag-mcp[server]"
            except Exception as error:
                cause = f"cannot be used ({redact(str(error))[:200]}): check [qdrant] url"
            self.problem = f"Qdrant at {redact(self._qdrant.url)} {cause}. Using embedded Qdrant."
        return EmbeddedShard()

    def _drop_shard(self) -> None:
        shard, self._shard = self._shard, None
        self._spaces.clear()
        if shard:
            with suppress(Exception):
                shard.close()


def _add(shard: Shard, passages: Sequence[Passage]) -> None:
    for batch in batches(passages, _BATCH):
        shard.add(batch)
