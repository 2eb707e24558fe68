"""Embeddings on disk, keyed by model and text, so that nothing is embedded twice."""

import hashlib
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from vhdl_rag_mcp.index.database import transact

FILE_NAME = "vectors-1.sqlite"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS vectors (model TEXT, digest BLOB, vector BLOB, UNIQUE (model, digest));
"""
# Other branches and filters of the same source share the file, and come back to their vectors.
_SPARE_FACTOR = 4
_SPARE = 20_000


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


class Vectors:
    """Each vector is little-endian float16."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME

    def get(self, model: str, texts: Iterable[str]) -> dict[str, bytes]:
        def read(db: sqlite3.Connection) -> dict[str, bytes]:
            select = "SELECT vector FROM vectors WHERE model = ? AND digest = ?"
            rows = ((text, db.execute(select, (model, _digest(text))).fetchone()) for text in texts)
            return {text: row[0] for text, row in rows if row}

        return transact(self._path, _SCHEMA, read)

    def put(self, model: str, vectors: Mapping[str, bytes]) -> None:
        rows = [(model, _digest(text), vector) for text, vector in vectors.items()]
        insert = "REPLACE INTO vectors VALUES (?, ?, ?)"
        transact(self._path, _SCHEMA, lambda db: db.executemany(insert, rows), write=True)

    def models(self) -> set[str]:
        select = "SELECT DISTINCT model FROM vectors"
        return transact(self._path, _SCHEMA, lambda db: {row[0] for row in db.execute(select)})

    def trim(self, in_use: Collection[str]) -> None:
        """Once old edits have left far more vectors than there are texts, drop the unused."""

        def drop(db: sqlite3.Connection) -> None:
            (count,) = db.execute("SELECT count(*) FROM vectors").fetchone()
            if count > _SPARE_FACTOR * len(in_use) + _SPARE:
                kept = set(map(_digest, in_use))
                rows = db.execute("SELECT rowid, digest FROM vectors").fetchall()
                unused = ([rowid] for rowid, digest in rows if digest not in kept)
                db.executemany("DELETE FROM vectors WHERE rowid = ?", unused)

        transact(self._path, _SCHEMA, drop, write=True)
