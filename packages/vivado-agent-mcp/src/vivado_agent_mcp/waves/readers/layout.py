"""Facts that the libraries do not give, read from a dump's own bytes."""

import mmap
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from vivado_agent_mcp.waves.errors import WaveError, damaged
from vivado_agent_mcp.waves.index import SELECT

Bytes = bytes | mmap.mmap

_BOM = b"\xef\xbb\xbf"
_UTF_16 = (b"\xff\xfe", b"\xfe\xff")  # as PowerShell's `>` writes
_DATE = re.compile(rb"\s*\$date[^$]*\$end")
_STAMP = re.compile(rb"#(\d{1,19})(?!\S)")
_DECLARATION = re.compile(
    rb"\$scope\s+\S+\s+(?P<scope>\S*?)\s*\$end|\$(?P<up>upscope)"
    rb"|\$var\s+\S+\s+\d+\s+\S+\s+(?P<var>.*?)\s+\$end"
)


@contextmanager
def mapped(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data


def format_of(path: Path) -> str:
    """By content where that is known, since `$dumpfile("x.vcd")` can hold an FST."""
    with path.open("rb") as file:
        head = file.read(4096)
    if not head:
        raise damaged(path, "it is empty")
    if path.suffix.lower() in (".fsdb", ".vf"):
        return "FSDB"
    if head.startswith(b"GHDLwave"):
        return "GHW"
    if head.startswith((b"\0\0\0\0\0\0\0\x01\x49", b"\xfe\0")):
        return "FST"
    if head.startswith(_UTF_16):
        head = head.decode("utf-16", "replace").encode()
    if head.removeprefix(_BOM).lstrip().startswith(b"$"):
        return "VCD"
    advice = {
        ".gz": "Unpack it with gunzip.",
        ".wdb": "Only Vivado reads WDB: simulate with run_sim, or use open_vcd and log_vcd.",
        ".wlf": "Convert it with wlf2vcd.",
        ".vpd": "Convert it with vpd2vcd.",
    }.get(path.suffix.lower(), "If it should be, it is damaged: dump it again.")
    raise WaveError("WAVE_FORMAT", f"{path} is not a VCD, FST, GHW or FSDB file. {advice}")


def are_twins(one: Path, other: Path) -> bool:
    """Whether two dumps have the same bytes, but for a VCD's date."""
    with one.open("rb") as ours, other.open("rb") as theirs:
        for file in (ours, theirs):
            date = _DATE.match(file.read(4096))
            file.seek(date.end() if date else 0)
        while (block := ours.read(1 << 18)) == theirs.read(1 << 18):
            if not block:
                return True
    return False


def last_stamp(data: Bytes, before: int) -> int:
    """The VCD time that holds at an offset. An identifier can also begin with `#`."""
    while (before := data.rfind(b"#", 0, before)) > 0:
        lead = data[max(0, before - 80) : before].rpartition(b"\n")[2].split()
        if (not lead or lead == [b"$end"]) and (stamp := _STAMP.match(data, before)):
            return int(stamp[1])
    return 0


def whole_length(data: Bytes) -> int:
    """Of a VCD without its last line, if that line is cut short."""
    start = data.rfind(b"\n") + 1
    line = data[start:].strip()
    stamp = _STAMP.fullmatch(line)
    whole = (
        not line or line.endswith(b"$end") or (stamp and int(stamp[1]) > last_stamp(data, start))
    )
    return len(data) if whole else start


class Vcd:
    """A VCD that a library can read: if need be, a copy in plain UTF-8 without a cut last line."""

    def __init__(self, path: Path) -> None:
        self.path = self._original = path
        with path.open("rb") as file:
            head = file.read(3)
        if head.startswith((_BOM, *_UTF_16)):
            encoding = "utf-8-sig" if head == _BOM else "utf-16"
            with (
                path.open(encoding=encoding, errors="replace") as original,
                self._copy.open("w", encoding="utf-8", newline="\n") as copy,
            ):
                shutil.copyfileobj(original, copy)
            self.path = self._copy
        with mapped(self.path) as data:
            if data.find(b"$enddefinitions") < 0:
                raise damaged(path, "it stops inside its list of signals")
            length = whole_length(data)
            self.truncated = length < len(data)
            self.end = last_stamp(data, length)
        if self.truncated:
            if self.path == path:
                self.path = Path(shutil.copyfile(path, self._copy))
            os.truncate(self.path, length)

    @cached_property
    def _copy(self) -> Path:
        self._folder = tempfile.TemporaryDirectory()
        return Path(self._folder.name, self._original.name)

    def pauses(self) -> list[int]:
        with mapped(self.path) as data:
            times, at = [], 0
            while (at := data.find(b"$dumpoff", at + 1)) > 0:
                times.append(last_stamp(data, at))
            return times

    def bounds(self) -> dict[str, tuple[int, int]]:
        with mapped(self.path) as data:
            header = data[: data.find(b"$enddefinitions")]
        return declared_ranges(_DECLARATION.finditer(header))


def declared_ranges(entries: Iterable[re.Match[bytes]]) -> dict[str, tuple[int, int]]:
    """By signal name, from entries that are each a `scope`, an `up` or a `var`.

    A bus declared bit by bit has its highest bit first.
    """
    scopes: list[bytes] = []
    ranges: dict[str, tuple[int, int]] = {}
    for entry in entries:
        if entry["scope"] is not None:
            scopes.append(entry["scope"])
        elif entry["up"]:
            del scopes[-1:]
        elif entry["var"]:
            path = b".".join(filter(None, [*scopes, b"".join(entry["var"].split())]))
            if ranged := SELECT.fullmatch(path.decode(errors="replace")):
                name, ends = ranged[1], (int(ranged[2]), int(ranged[3] or ranged[2]))
                if ranges.setdefault(name, ends) != ends:
                    ranges[name] = max(*ends, *ranges[name]), min(*ends, *ranges[name])
    return ranges


def varints(data: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in data:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            yield number
            number = shift = 0
