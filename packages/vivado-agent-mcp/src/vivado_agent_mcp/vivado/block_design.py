"""The cells and address map of a block design: JSON from 2018.3, IP-XACT before."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from fpga_mcp_core import ToolError
from vivado_agent_mcp import reading

Facts = dict[str, str]


def describe(path: Path, most: int) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        cells, addresses = parse(reading.source(path))
    except ToolError as error:
        return {"problem": error.message}
    except (ValueError, LookupError, AttributeError, ElementTree.ParseError, RecursionError):
        return {"problem": "The file is damaged, or of a format that is not known."}
    return {
        "cells": cells[:most],
        "total_cells": len(cells),
        "address_map": addresses[:most],
        "total_segments": len(addresses),
    }


def parse(content: str) -> tuple[list[Facts], list[Facts]]:
    if content.lstrip().startswith("<"):
        return _parse_xml(ElementTree.fromstring(content.lstrip()))
    design = json.loads(content)["design"]
    addresses = [
        {
            "master": f"{master}/{space}".strip("/"),
            "slave": segment.get("address_block", name).strip("/"),
            "offset": segment.get("offset", ""),
            "range": segment.get("range", ""),
        }
        for master, spaces in design.get("addressing", {}).items()
        for space, details in spaces.get("address_spaces", {}).items()
        for name, segment in details.get("segments", {}).items()
    ]
    return list(_cells(design, "")), addresses


def _cells(level: dict[str, Any], prefix: str) -> Iterator[Facts]:
    for name, cell in level.get("components", {}).items():
        if "vlnv" in cell:  # an interconnect has cells of its own, which are Vivado's business
            yield {"name": prefix + name, "type": cell["vlnv"]}
        else:
            yield from _cells(cell, f"{prefix}{name}/")


def _child(element: ElementTree.Element, tag: str) -> str:
    return element.findtext(f"{{*}}{tag}", "")


def _parse_xml(root: ElementTree.Element) -> tuple[list[Facts], list[Facts]]:
    """Each level of hierarchy is a design of its own, named after its cell with `_imp`."""
    levels = {(_child(d, "library"), _child(d, "name")): d for d in root.iterfind("{*}design")}
    addresses = [
        {
            "master": f"{_child(owner, 'library').partition('/')[2]}/{_child(space, 'name')}".strip(
                "/"
            ),
            "slave": (_child(segment, "displayName") or _child(segment, "name")).strip("/"),
            "offset": _child(segment, "addressOffset"),
            "range": _child(segment, "range"),
        }
        for owner in (root, *root)
        for space in (*owner.iterfind("{*}addressSpaces/*"), *owner.iterfind("{*}addressSpace"))
        for segment in space.iterfind(".//{*}segment")
    ]

    def cells(level: ElementTree.Element, prefix: str) -> Iterator[Facts]:
        for instance in level.iterfind(".//{*}componentInstance"):
            reference = instance.find("{*}componentRef")
            given = {} if reference is None else reference.attrib
            parts = {key.rpartition("}")[2]: value for key, value in given.items()}
            vlnv = [parts.get(key, "") for key in ("vendor", "library", "name", "version")]
            name = prefix + _child(instance, "instanceName")
            inner = levels.pop((vlnv[1], f"{vlnv[2]}_imp"), None)
            settings = instance.iterfind(".//{*}configurableElementValue")
            core = [each.text for each in settings if "appcore" in each.attrib.values()]
            if inner is None or any(core):
                yield {"name": name, "type": next(filter(None, core), ":".join(vlnv))}
            else:
                yield from cells(inner, f"{name}/")

    return [*cells(next(iter(levels.values())), "")] if levels else [], addresses
