"""The catalogue of known messages and failure signs, which is data in `catalogue.toml`."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from vivado_agent_mcp.reports.log import Message


@dataclass(frozen=True)
class Entry:
    ids: Sequence[str] = ()
    fix: str = ""
    role: Literal["cause", "consequence", "hazard", "noise"] = "cause"
    topic: str = ""
    see: Sequence[str] = ()
    subject: str = ""
    rule: str = ""
    environment: bool = False
    only_if: str = ""


@dataclass(frozen=True)
class Sign:
    id: str
    text: str
    fix: str


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def _entries() -> dict[str, list[Entry]]:
    by_id: dict[str, list[Entry]] = {}
    for fields in _data()["messages"]:
        for id_ in fields["ids"]:
            by_id.setdefault(id_, []).append(Entry(**fields))
    return by_id


def ids(*, topic: str = "", role: str = "") -> list[str]:
    return [
        id_
        for id_, entries in _entries().items()
        if any((topic and it.topic == topic) or it.role == role for it in entries)
    ]


def about_rule(rule: str) -> Entry:
    return _entries().get(f"DRC {rule}", [Entry()])[0]


def about(message: Message) -> Entry:
    # Up to 2016, every DRC had the id `DRC 23-20` and named its rule in the text.
    if old_rule := re.match(r"Rule violation \(([\w-]+)\)", message.text):
        return about_rule(old_rule[1])
    entries = _entries().get(message.id, [])
    return next((it for it in entries if re.search(it.only_if, message.text)), Entry())


def sign_in(output: str) -> Sign | None:
    """A failure that has no message id, with the line that shows it."""
    for sign in _data()["signs"]:
        if found := re.search(sign["pattern"], output):
            line = output[output.rfind("\n", 0, found.start()) + 1 :].partition("\n")[0]
            return Sign(sign["id"], line.strip()[:300], sign["fix"])
    return None
