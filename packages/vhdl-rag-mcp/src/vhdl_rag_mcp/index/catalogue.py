"""One source's files and passages in SQLite, shared by every window that lists the source."""

import json
import secrets
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from vhdl_rag_mcp.index.database import transact
from vhdl_rag_mcp.index.records import Document, Row

FORMAT = 1
"""Part of a catalogue's file name. Raise it when the schema, terms or descriptions change."""

_COLUMNS = ", ".join(Row._fields)
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS header (only INTEGER PRIMARY KEY, facts TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS files (version INTEGER NOT NULL, {_COLUMNS}, UNIQUE (path));
"""


@dataclass(frozen=True)
class Header:
    revision: str = ""  # New with each update; empty until the first.
    commit: str = ""
    uncommitted: list[str] = field(default_factory=list)


class Known(NamedTuple):
    stamp: str
    blob_ids: str
    skipped: str


@dataclass(frozen=True)
class Difference:
    """What a window must take in to match the catalogue."""

    header: Header
    fresh: list[Document]
    gone: list[str]
    skipped: dict[str, str]


class Catalogue:
    def __init__(self, path: Path) -> None:
        self.path = path

    def header(self) -> Header:
        return transact(self.path, _SCHEMA, _header)

    def known(self) -> tuple[Header, dict[str, Known]]:
        def read(db: sqlite3.Connection) -> tuple[Header, dict[str, Known]]:
            rows = db.execute("SELECT path, stamp, blob_ids, skipped FROM files")
            return _header(db), {path: Known(*facts) for path, *facts in rows}

        return transact(self.path, _SCHEMA, read)

    def difference(self, repository: str, held: Mapping[str, Document]) -> Difference:
        def read(db: sqlite3.Connection) -> Difference:
            listed = db.execute("SELECT path, version, skipped FROM files ORDER BY path").fetchall()
            versions = {path: version for path, version, skipped in listed if not skipped}
            select = f"SELECT {_COLUMNS} FROM files WHERE path = ?"
            fresh = [
                Document.of(repository, version, Row(*db.execute(select, [path]).fetchone()))
                for path, version in versions.items()
                if path not in held or held[path].version != version
            ]
            gone = [path for path in held if path not in versions]
            return Difference(_header(db), fresh, gone, {p: why for p, _, why in listed if why})

        try:
            return transact(self.path, _SCHEMA, read)
        except (ValueError, TypeError):  # SQLite notices no damage inside a value.
            self.path.unlink()
            return transact(self.path, _SCHEMA, read)

    def write(
        self,
        base: Header,
        commit: str,
        uncommitted: list[str],
        rows: Iterable[Row],
        restamped: Mapping[str, str],
        deleted: Iterable[str],
    ) -> None:
        """Apply a whole update to the state `base`, or none of it."""
        header = Header(secrets.token_hex(8), commit, uncommitted)
        version = secrets.randbits(62)

        def apply(db: sqlite3.Connection) -> None:
            if _header(db) != base:
                raise sqlite3.OperationalError("The catalogue was removed or found damaged")
            db.executemany("DELETE FROM files WHERE path = ?", ([path] for path in deleted))
            db.executemany(
                "UPDATE files SET stamp = ? WHERE path = ?",
                ((stamp, path) for path, stamp in restamped.items()),
            )
            db.executemany(
                f"REPLACE INTO files VALUES (?{', ?' * len(Row._fields)})",
                ((version, *row) for row in rows),
            )
            db.execute("REPLACE INTO header VALUES (1, ?)", [json.dumps(asdict(header))])

        transact(self.path, _SCHEMA, apply, write=True)


def _header(db: sqlite3.Connection) -> Header:
    found = db.execute("SELECT facts FROM header").fetchone()
    return Header(**json.loads(found[0])) if found else Header()
