"""What it takes to use a unit elsewhere: its library, its files, and what else speaks of it."""

import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from posixpath import dirname, join, normpath

from vhdl_rag_mcp.parsing import classify, outline
from vhdl_rag_mcp.parsing.design import INCLUDE
from vhdl_rag_mcp.structure import symbols
from vhdl_rag_mcp.structure.library import File
from vhdl_rag_mcp.structure.units import Design, Unit

_SHARED = frozenset({"package", "context"})
_STANDARD = ("ieee", "std")


@dataclass
class Needs:
    files: list[File] = field(default_factory=list)
    """In compile order, the unit's own included."""
    includes: dict[File, None] = field(default_factory=dict)
    missing: dict[str, None] = field(default_factory=dict)
    choices: dict[str, list[File]] = field(default_factory=dict)
    """Names with several definitions, of which `files` has the first."""


def needs(design: Design, unit: Unit) -> Needs:
    found = Needs()
    seen: set[File] = set()
    later = [body.file for body in design.bodies(unit)]
    # Depth first, with a stack of our own: a chain of packages can be long.
    pending: list[tuple[File | None, Iterator[File]]] = [
        (None, iter(later)),
        (None, iter([unit.file])),
    ]
    while pending:
        file, required = pending[-1]
        if (following := next((each for each in required if each not in seen), None)) is None:
            found.files += [file] if file and file not in found.includes else []
            pending.pop()
        else:
            seen.add(following)
            pending.append((following, _required(design, following, found, later)))
    return found


def _required(design: Design, file: File, found: Needs, later: list[File]) -> Iterator[File]:
    """The files to compile before this one. Bodies that can wait go to `later`."""

    def first(name: str, units: list[Unit]) -> Iterator[File]:
        if len(files := list(dict.fromkeys(unit.file for unit in units))) > 1:
            found.choices[name] = files
        if units:
            later.extend(body.file for body in design.bodies(units[0]))
            yield units[0].file
        else:
            found.missing[name] = None

    for use in outline.uses(design.outline(file)):
        if use.library == INCLUDE:
            if included := design.included(file, use.name):
                found.includes[included] = None
                yield included
            else:
                found.missing[use.name] = None
        elif use.library.lower() not in _STANDARD:
            units = design.seen_from(file, use.name, _SHARED)
            # A prefix can also be a class, or a package that the file declares itself.
            if units or not (
                use.name in ("all", "std")
                or outline.declarations(design.outline(file), use.name)
                or outline.declarations(design.outline(file), use.library)
            ):
                yield from first(f"{use.library}.{use.name}".lstrip("."), units)
    for unit in design.units_in(file):
        if unit.kind in ("architecture", "configuration", "package body"):
            name = unit.heading.of or unit.name
            yield from first(name, design.seen_from(file, name, frozenset({"entity", "package"})))
        for placement in unit.heading.placements:
            yield from first(placement.unit, design.implementations(file, placement))


def library_of(design: Design, unit: Unit) -> str:
    """VHDL leaves it to the build: ask `vhdl_ls.toml`, then the unit's users, then its folders."""
    for file in design.files:
        if file.repository == unit.file.repository and file.path.endswith("vhdl_ls.toml"):
            with suppress(tomllib.TOMLDecodeError, LookupError, TypeError, AttributeError):
                for name, library in tomllib.loads(design.library.text(file))["libraries"].items():
                    patterns = (normpath(join(dirname(file.path), p)) for p in library["files"])
                    if any(fnmatchcase(unit.file.path, p.replace("**/", "*")) for p in patterns):
                        return str(name)
    called = [placement.library for _, placement in design.instantiations(unit)]
    for file in design.naming(unit.name):
        uses = outline.uses(design.outline(file))
        called += [use.library for use in uses if use.name.lower() == unit.name.lower()]
    named = Counter(name.lower() for name in called if name.lower() not in ("", "work"))
    if named:
        return named.most_common(1)[0][0]
    folders = reversed(unit.file.path.lower().split("/")[:-1])
    return next((name for name in folders if _is_library(design, name, unit.file)), "work")


def _is_library(design: Design, name: str, beside: File) -> bool:
    """Whether some code takes from a library of this name what is in a folder of this name."""
    folder = beside.path.lower().rpartition(f"{name}/")[0] + f"{name}/"
    for file in design.naming(name) if name != "work" else ():
        taken = [
            use.name for use in outline.uses(design.outline(file)) if use.library.lower() == name
        ]
        placed = (each for unit in design.units_in(file) for each in unit.heading.placements)
        taken += [each.unit for each in placed if each.library.lower() == name]
        if any(u.file.path.lower().startswith(folder) for n in taken for u in design.named(n)):
            return True
    return False


def mentions(design: Design, unit: Unit) -> tuple[list[tuple[File, int]], list[tuple[File, int]]]:
    """The first line that names the unit in each constraint file, and in each document.

    Vivado scopes constraints to a unit by the file's name, so that counts too.
    """
    constraints, documents = [], []
    named = [f for f in design.files if f.path.rpartition("/")[2].partition(".")[0] == unit.name]
    for file in dict.fromkeys([*named, *design.naming(unit.name)]):
        kind = classify(file.path)
        if kind.domain == "docs" or kind.language in ("constraints", "tcl"):
            line = next(symbols.uses_in(design, file, [unit.name]), 1)
            if kind.domain == "docs":
                documents.append((file, line))
            elif kind.language == "constraints" or _constrains(design.library.text(file)):
                constraints.append((file, line))
    return constraints, documents


def _constrains(script: str) -> bool:
    commands = ("create_clock", "set_false_path", "set_max_delay", "set_bus_skew", "PACKAGE_PIN")
    return any(command in script for command in commands)
