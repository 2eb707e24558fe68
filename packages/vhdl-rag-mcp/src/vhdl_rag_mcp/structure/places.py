"""A position in the instance tree, and what a name means there."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from vhdl_rag_mcp.parsing import outline
from vhdl_rag_mcp.parsing.design import INCLUDE, Declaration, Instance, Scope
from vhdl_rag_mcp.structure.library import File
from vhdl_rag_mcp.structure.units import Design, Unit, same_name

_PACKAGES = frozenset({"package"})
_MOST_TYPE_STEPS = 10


class Frame(NamedTuple):
    file: File
    scope: Scope


@dataclass(frozen=True)
class Place:
    unit: Unit
    frames: tuple[Frame, ...]
    """From the unit, through its architecture, to the innermost scope."""
    above: tuple["Place", Instance] | None = None

    @property
    def scope(self) -> Scope:
        return self.frames[-1].scope

    @property
    def file(self) -> File:
        return self.frames[-1].file

    def enter(self, *scopes: Scope) -> "Place":
        return replace(self, frames=(*self.frames, *(Frame(self.file, each) for each in scopes)))

    def means(self, one: str, other: str) -> bool:
        return same_name(one, other, self.unit.language)

    def own(self, scope: Scope, name: str) -> Declaration | None:
        return next((each for each in scope.declarations if self.means(each.name, name)), None)

    def look_up(self, name: str) -> "Declared | None":
        """As the language does: in this scope, then in those around it."""
        for depth in reversed(range(len(self.frames))):
            if found := self.own(self.frames[depth].scope, name):
                # An entity's ports are driven in its architecture.
                body = self.frames[depth + 1 : depth + 2]
                kept = depth + 1 + any(frame.scope.kind == "architecture" for frame in body)
                home = replace(self, frames=self.frames[:kept])
                return Declared(home, self.frames[depth].file, found)
        return None

    def with_unnamed(self) -> Iterator["Place"]:
        """Itself, and the scopes inside that add nothing to a path."""
        pending = [self]
        while pending:
            yield (place := pending.pop(0))
            pending += [place.enter(inner) for inner in place.scope.scopes if not inner.name]


class Declared(NamedTuple):
    place: Place
    file: File
    declaration: Declaration

    def with_twins(self) -> list["Declared"]:
        """Itself, and what declares its name again in another branch of an `ifdef`."""
        if self.place.unit.language == "vhdl":
            return [self]
        every = self.place.scope.declarations
        return [self._replace(declaration=d) for d in every if d.name == self.declaration.name]


def inside(design: Design, unit: Unit, above: tuple[Place, Instance] | None = None) -> list[Place]:
    """One place for each of the unit's architectures."""
    head = Frame(unit.file, design.scope(unit))
    bodies = design.bodies(unit, above[1].architecture if above else "")
    frames = [(head, Frame(body.file, design.scope(body))) for body in bodies if body != unit]
    if unit.kind == "package" or not frames:
        return [Place(unit, (head,), above)]
    return [Place(unit, each, above) for each in frames]


def below(design: Design, place: Place, instance: Instance) -> list[Place]:
    units = design.implementations(place.file, instance)
    return [each for unit in units for each in inside(design, unit, (place, instance))]


def packages(design: Design, place: Place) -> Iterator[Place]:
    """Those that the unit's files name."""
    for file in dict.fromkeys(frame.file for frame in place.frames):
        for use in outline.uses(design.outline(file)):
            if use.library.lower() not in ("ieee", "std", INCLUDE):
                for package in design.seen_from(file, use.name, _PACKAGES):
                    yield from inside(design, package)


def field_of(design: Design, holder: Declared, name: str) -> Declared | None:
    """The field of a record, a structure or an interface, through any arrays and subtypes."""
    if bus := _interface_of(design, holder):
        return bus.look_up(name)
    for _ in range(_MOST_TYPE_STEPS):
        for member in holder.declaration.members:
            if holder.place.means(member.name, name):
                return holder._replace(declaration=member)
        if not (base := _type_of(design, holder)):
            break
        holder = base
    return None


def _interface_of(design: Design, holder: Declared) -> Place | None:
    name = holder.declaration.type.partition(".")[0]
    is_port = holder.declaration.kind == "port" and holder.place.unit.language != "vhdl"
    units = design.seen_from(holder.file, name, frozenset({"interface"})) if is_port else []
    return inside(design, units[0])[0] if units else None


def _type_of(design: Design, holder: Declared) -> Declared | None:
    mark = holder.declaration.type.partition("(")[0].partition("[")[0].split()
    *package, name = (mark[-1] if mark else "").replace("::", ".").split(".")
    if not package and (found := holder.place.look_up(name)):
        return found
    for place in packages(design, holder.place):
        if (not package or place.means(package[-1], place.unit.name)) and (
            found := place.look_up(name)
        ):
            return found
    return None
