"""A window's own Qdrant points. They are only ever a copy, so they start empty and are dropped."""

import os
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import qdrant_edge as edge
from filelock import FileLock

from vhdl_rag_mcp.index.records import Passage

SPARSE = "bm25"
_PREFIX = "vhdl-rag-shard-"

Scored = list[tuple[int, float]]


@dataclass(frozen=True)
class Scope:
    """Which points a query may return. None leaves that side open."""

    repositories: Collection[str] | None = None
    domains: Collection[str] | None = None
    points: Collection[int] | None = None

    def keywords(self) -> dict[str, list[str]]:
        fields = {"repository": self.repositories, "domain": self.domains}
        return {key: list(values) for key, values in fields.items() if values is not None}


def payload(passage: Passage) -> dict[str, str]:
    return {"repository": passage.document.repository, "domain": passage.document.domain}


class Shard(Protocol):
    """One caller at a time. A `space` is the named vector of one model."""

    def add(self, passages: Sequence[Passage]) -> None: ...
    def remove(self, points: list[int]) -> None: ...
    def add_space(self, space: str, size: int) -> None: ...
    def set_vectors(self, space: str, vectors: Mapping[int, list[float]]) -> None: ...
    def match(self, terms: Mapping[int, float], scope: Scope, limit: int) -> Scored: ...
    def nearest(self, space: str, vector: list[float], scope: Scope, limit: int) -> Scored: ...
    def close(self) -> None: ...


class Scratch:
    """A private folder on the local disk, locked for as long as its window lives.

    Not in the data folder: a shard is memory-mapped, which NFS serves badly.
    """

    def __init__(self, prefix: str) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=prefix))
        self._lock = FileLock(self.path / "lock", thread_local=False)
        self._lock.acquire()
        (self.path / "claimed").touch()

    def remove(self) -> None:
        self._lock.release()
        shutil.rmtree(self.path, ignore_errors=True)


def abandoned(prefix: str) -> Iterator[Path]:
    """Yield, then remove, each scratch folder whose window was killed."""
    for folder in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        with suppress(OSError):  # Still locked, or another user's.
            if (folder / "claimed").exists() and _is_ours(folder):
                with FileLock(folder / "lock", timeout=0):
                    yield folder
                shutil.rmtree(folder)


def _is_ours(folder: Path) -> bool:
    return sys.platform == "win32" or folder.lstat().st_uid == os.getuid()


class EmbeddedShard:
    def __init__(self) -> None:
        list(abandoned(_PREFIX))
        self._scratch = Scratch(_PREFIX)
        self._check_room()
        config = edge.EdgeConfig(
            sparse_vectors={SPARSE: edge.EdgeSparseVectorParams()},
            wal_enabled=False,
            max_search_threads=1,
        )
        (self._scratch.path / "shard").mkdir()
        self._shard = edge.EdgeShard.create(str(self._scratch.path / "shard"), config)
        for key in ("repository", "domain"):
            keyword = edge.PayloadSchemaType.Keyword
            self._shard.update(edge.UpdateOperation.create_field_index(key, keyword))

    def add(self, passages: Sequence[Passage]) -> None:
        self._check_room()
        points = [
            edge.Point(
                passage.point,
                {SPARSE: edge.SparseVector(passage.terms.tolist(), passage.weights.tolist())},
                payload(passage),
            )
            for passage in passages
        ]
        self._shard.update(edge.UpdateOperation.upsert_points(points))

    def remove(self, points: list[int]) -> None:
        self._shard.update(edge.UpdateOperation.delete_points(list(points)))

    def add_space(self, space: str, size: int) -> None:
        half = edge.VectorStorageDatatype.Float16
        self._shard.update(
            edge.UpdateOperation.create_dense_vector(space, size, edge.Distance.Dot, datatype=half)
        )

    def set_vectors(self, space: str, vectors: Mapping[int, list[float]]) -> None:
        self._check_room()
        points = [edge.PointVectors(point, {space: vector}) for point, vector in vectors.items()]
        self._shard.update(edge.UpdateOperation.update_vectors(points))

    def match(self, terms: Mapping[int, float], scope: Scope, limit: int) -> Scored:
        vector = edge.SparseVector(list(terms), list(terms.values()))
        return self._query(edge.Query.Nearest(vector, using=SPARSE), scope, limit)

    def nearest(self, space: str, vector: list[float], scope: Scope, limit: int) -> Scored:
        return self._query(edge.Query.Nearest(vector, using=space), scope, limit)

    def close(self) -> None:
        try:
            self._shard.close()
        finally:
            self._scratch.remove()

    def _query(self, query: edge.Query, scope: Scope, limit: int) -> Scored:
        must: list[edge.ConditionType] = [
            edge.FieldCondition(key, match=edge.MatchAny(values))
            for key, values in scope.keywords().items()
        ]
        if scope.points is not None:
            must.append(edge.HasIdCondition(set(scope.points)))
        request = edge.QueryRequest(
            limit, query=query, filter=edge.Filter(must=must) if must else None, with_payload=False
        )
        return [(int(point.id), point.score) for point in self._shard.query(request)]

    def _check_room(self) -> None:
        # Writing to a memory-mapped file on a full disk raises no error: it kills the process.
        if shutil.disk_usage(self._scratch.path).free < 32 * 2**20:
            folder = self._scratch.path.parent
            raise OSError(f"{folder} is full. Free some space there, or set TMPDIR")
