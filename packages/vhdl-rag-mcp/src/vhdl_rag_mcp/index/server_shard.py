"""A window's points on a Qdrant server, in a collection that no other window touches."""

import hashlib
import logging
import uuid
from collections.abc import Mapping, Sequence

from qdrant_client import QdrantClient, models

from vhdl_rag_mcp.index.records import Passage
from vhdl_rag_mcp.index.shard import SPARSE, Scope, Scored, Scratch, abandoned, payload


class ServerShard:
    def __init__(self, client: QdrantClient, url: str) -> None:
        self._client = client
        # Only the machine that ran a window can tell that it died, so the note of which
        # collection to delete is kept here and not on the server.
        prefix = f"vhdl-rag-collection-{hashlib.sha256(url.encode()).hexdigest()[:8]}-"
        self.collection = f"vhdl-rag-{uuid.uuid4().hex}"
        client.create_collection(
            self.collection,
            vectors_config={},
            sparse_vectors_config={SPARSE: models.SparseVectorParams()},
        )
        self._scratch = Scratch(prefix)
        (self._scratch.path / self.collection).touch()
        for folder in abandoned(prefix):
            for note in folder.glob("vhdl-rag-*"):
                client.delete_collection(note.name)
        for key in ("repository", "domain"):
            client.create_payload_index(self.collection, key, models.PayloadSchemaType.KEYWORD)

    def add(self, passages: Sequence[Passage]) -> None:
        points = [
            models.PointStruct(
                id=passage.point,
                vector={SPARSE: _sparse(dict(zip(passage.terms, passage.weights, strict=True)))},
                payload=payload(passage),
            )
            for passage in passages
        ]
        self._client.upsert(self.collection, points)

    def remove(self, points: list[int]) -> None:
        self._client.delete(self.collection, models.PointIdsList(points=list(points)))

    def add_space(self, space: str, size: int) -> None:
        dense = models.DenseVectorConfig(size=size, distance=models.Distance.DOT)
        config = models.DenseVectorNameConfig(dense=dense)
        self._client.create_vector_name(self.collection, space, config)

    def set_vectors(self, space: str, vectors: Mapping[int, list[float]]) -> None:
        points = [models.PointVectors(id=p, vector={space: v}) for p, v in vectors.items()]
        self._client.update_vectors(self.collection, points)

    def match(self, terms: Mapping[int, float], scope: Scope, limit: int) -> Scored:
        return self._query(_sparse(terms), SPARSE, scope, limit)

    def nearest(self, space: str, vector: list[float], scope: Scope, limit: int) -> Scored:
        return self._query(vector, space, scope, limit)

    def close(self) -> None:
        self._client.delete_collection(self.collection)
        self._scratch.remove()

    def _query(
        self, vector: models.SparseVector | list[float], using: str, scope: Scope, limit: int
    ) -> Scored:
        must: list[models.Condition] = [
            models.FieldCondition(key=key, match=models.MatchAny(any=values))
            for key, values in scope.keywords().items()
        ]
        if scope.points is not None:
            must.append(models.HasIdCondition(has_id=list(scope.points)))
        found = self._client.query_points(
            self.collection,
            vector,
            using=using,
            query_filter=models.Filter(must=must),
            limit=limit,
            with_payload=False,
        )
        return [(int(point.id), point.score) for point in found.points]


def connect(url: str, api_key: str) -> ServerShard:
    logging.getLogger("httpx").setLevel(logging.WARNING)  # It logs each request's URL.
    client = QdrantClient(url, api_key=api_key or None, timeout=10, check_compatibility=False)
    return ServerShard(client, url)


def _sparse(terms: Mapping[int, float]) -> models.SparseVector:
    return models.SparseVector(indices=list(terms), values=list(terms.values()))
