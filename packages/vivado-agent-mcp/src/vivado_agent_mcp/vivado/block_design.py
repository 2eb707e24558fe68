"""The cells and address map of a block design: JSON from 2019.1, IP-XACT before."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from fpga_mcp_core import text

Facts = dict[str, str]


def describe(path: Path, most: int) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        cells, addresses = parse(text.read_text(path))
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


def _parse_xml(root: ElementTree.Element) -> tuple[list[Facts], list[Facts]]:
    def child(element: ElementTree.Element, tag: str) -> str:
        return element.findtext(f"{{*}}{tag}", "")

    cells = []
    top = root.find("{*}design")
    for instance in [] if top is None else top.iterfind(".//{*}componentInstance"):
        reference = instance.find("{*}componentRef")
        given = {} if reference is None else reference.attrib
        parts = {key.rpartition("}")[2]: value for key, value in given.items()}
        vlnv = ":".join(parts.get(key, "") for key in ("vendor", "library", "name", "version"))
        cells.append({"name": child(instance, "instanceName"), "type": vlnv})
    addresses = [
        {
            "master": child(space, "name"),
            "slave": (child(segment, "displayName") or child(segment, "name")).strip("/"),
            "offset": child(segment, "addressOffset"),
            "range": child(segment, "range"),
        }
        for space in root.iterfind(".//{*}addressSpace")
        for segment in space.iterfind(".//{*}segment")
    ]
    return cells, addresses
