"""The answer of `describe_unit`."""

import json

from fpga_mcp_core import Envelope, names
from vhdl_rag_mcp.structure import interfaces, reuse, templates
from vhdl_rag_mcp.structure.findings import Fact, fact
from vhdl_rag_mcp.structure.interfaces import Interface, Item
from vhdl_rag_mcp.structure.library import File
from vhdl_rag_mcp.structure.reports import again, source, units_named
from vhdl_rag_mcp.structure.units import Design, Unit

_ROOM = 7200
"""Bytes of evidence beyond which the parts that can be asked for separately are left out."""
_TEMPLATED = ("entity", "module", "interface", "program")
_TEMPLATE = ("template_context", "template_declarations", "template")
_MOST_MENTIONS = 8


def unit(
    design: Design, name: str, repository: str, path: str, template: str, limit: int
) -> Envelope:
    first, *others = units = units_named(design, name, path)
    interface = interfaces.read(design, first)
    library = reuse.library_of(design, first) if first.language == "vhdl" else ""
    statements = {
        (p.file, each.line): (p, each) for p, each in reversed(design.instantiations(first))
    }
    users = [
        fact(parent.file, each.line, instance=each.prefix + each.label, parent=parent.owner)
        for parent, each in reversed(statements.values())
    ]
    here = fact(first.file, first.heading.line)
    about = {"name": first.name, "kind": first.kind, "language": first.language, "library": library}
    evidence = fact(
        first.file,
        first.heading.line,
        **about,
        commit=first.file.commit[:12],
        description=interface.description,
    )
    evidence |= {
        "definitions": [fact(each.file, each.heading.line) for each in units],
        "generics": [_item(item) for item in interface.generics],
        "ports": [_item(item) for item in interface.ports],
        "instantiations": users[:limit],
        "total_instantiations": len(users),
    }
    for other, entry in zip(others[:10], evidence["definitions"][1:], strict=False):
        entry |= _differences(interface, interfaces.read(design, other))
    evidence |= {key: value for key, value in _reuse(design, interface, library).items() if value}
    if first.kind in _TEMPLATED:
        language = first.language if template == "auto" else template
        written = templates.write(interface, language, library or "work")
        evidence |= {key: text for key, text in zip(_TEMPLATE, written, strict=True) if text}

    chosen = {"name": first.name, "repository": repository, "path": first.file.path}
    actions = [
        source(here, "Read the source.", after=min(first.heading.end_line - here["line"], 80))
    ]
    if left_out := _shorten(evidence) if template == "auto" else []:
        evidence["left_out"] = left_out
        own = "vhdl" if first.language == "vhdl" else "verilog"
        actions.append(again("describe_unit", "Get what was left out.", **chosen, template=own))
    if len(users) > limit:
        actions.append(
            again(
                "describe_unit", "List every instantiation.", **chosen, limit=min(len(users), 1000)
            )
        )
    for other in others[:3]:
        where = {"repository": other.file.repository, "path": other.file.path}
        actions.append(
            again("describe_unit", "Another unit of this name.", name=other.name, **where)
        )
    return Envelope(
        summary=_summary(interface, units, len(users)),
        evidence=evidence,
        recommended_actions=actions,
    )


def _summary(interface: Interface, units: list[Unit], uses: int) -> str:
    first = units[0]
    summary = f"The {first.kind} {first.name} at {first.file.path}:{first.heading.line}"
    if first.kind in _TEMPLATED:
        counts = {
            "generic": len(interface.generics),
            "port": len(interface.ports),
            "instantiation": uses,
        }
        summary += f" has {names.listed([names.counted(n, noun) for noun, n in counts.items()])}"
    summary += "."
    if len(units) > 1:
        summary += (
            f" {len(units)} units have this name: this describes the first, `definitions` says how"
            " the others differ, and instantiations may be of any."
        )
    if interface.scope.damaged:
        summary += " Part of it could not be parsed, so check the lists against the source."
    return summary


def _item(item: Item) -> Fact:
    each = item.declaration
    data_type = f"{each.type} {each.dimensions}".strip()
    details = {"direction": each.direction, "type": data_type, "default": each.default[:300]}
    details |= {"comment": item.comment, "ifdef": " && ".join(item.conditions)}
    return {"name": each.name} | {key: value for key, value in details.items() if value}


def _differences(ours: Interface, theirs: Interface) -> Fact:
    mine, other = (
        {(d := item.declaration).name: (d.direction, d.type) for item in each.generics + each.ports}
        for each in (ours, theirs)
    )
    changes = {
        "adds": [name for name in other if name not in mine],
        "lacks": [name for name in mine if name not in other],
        "changes": [name for name in mine if other.get(name, mine[name]) != mine[name]],
    }
    return {key: found[:20] for key, found in changes.items() if found} or {"same_interface": True}


def _reuse(design: Design, interface: Interface, library: str) -> Fact:
    unit = interface.unit

    def place(file: File) -> str:
        own = file.repository == unit.file.repository
        return file.path if own else f"{file.repository}:{file.path}"

    needs = reuse.needs(design, unit, library or "work")
    constraints, documents = reuse.mentions(design, unit)
    contents: dict[str, dict[str, None]] = {}
    for name, _, kind in list(interface.scope.symbols())[1:] if unit.kind == "package" else ():
        if kind not in ("field", "literal", "variable"):
            contents.setdefault(kind, {})[name] = None
    bodies = [body for body in design.bodies(unit) if body.kind == "architecture"]
    return {
        "architectures": [fact(body.file, body.heading.line, name=body.name) for body in bodies],
        "declares": {kind: names.listed(list(found), 60) for kind, found in contents.items()},
        "vendor_ip": unit.heading.of if unit.kind == "ip" else "",
        "compile_order": list(map(place, needs.files)),
        "other_libraries": {
            place(file): name
            for file in needs.files
            if (name := needs.libraries.get(file, "work")).lower() not in (library.lower(), "work")
            and design.language(file) == "vhdl"
        },
        "includes": list(map(place, needs.includes)),
        "not_indexed": list(needs.missing),
        "alternatives": {name: list(map(place, files)) for name, files in needs.choices.items()},
        "constraints": [fact(*each) for each in constraints[:_MOST_MENTIONS]],
        "docs": [fact(*each) for each in documents[:_MOST_MENTIONS]],
    }


def _shorten(evidence: Fact) -> list[str]:
    """The least useful first. Every generic's and port's name, and each direction, always stays."""
    items = [*evidence["generics"], *evidence["ports"]]
    optional = [item for item in items if "ifdef" in item]
    cuts: list[tuple[str, list[Fact], tuple[str, ...]]] = [
        ("", [evidence], _TEMPLATE[:2]),
        ("", [evidence], ("compile_order", "other_libraries")),
        ("", [evidence], _TEMPLATE[2:]),
        ("", [evidence], ("includes", "alternatives", "not_indexed")),
        ("details of those under an ifdef", optional, ("comment", "type", "default")),
        ("", [evidence], ("docs", "constraints")),
        ("later comments", items, ("comment",)),
        ("later types and defaults", items, ("type", "default")),
    ]
    excess = _size(evidence) - _ROOM
    left_out: dict[str, None] = {}
    for label, holders, keys in cuts:
        for holder in reversed(holders):
            cut = {key: holder.pop(key) for key in keys if key in holder and excess > 0}
            excess -= _size(cut) - 2
            left_out |= dict.fromkeys(label or key for key in cut)
    return list(left_out)


def _size(facts: Fact) -> int:
    return len(json.dumps(facts, separators=(",", ":")))
