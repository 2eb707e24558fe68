"""The syntax tree of Verilog or SystemVerilog as scopes."""

import re

from tree_sitter import Node

from vhdl_rag_mcp.parsing import syntax
from vhdl_rag_mcp.parsing.design import Assignment, Connection, Declaration, Instance, Name, Scope
from vhdl_rag_mcp.parsing.syntax import (
    child,
    children,
    field,
    first_child,
    last_line,
    line,
    spelling,
)

_SCOPES = {
    "module_declaration": "module",
    "interface_declaration": "interface",
    "program_declaration": "program",
    "udp_declaration": "primitive",
    "checker_declaration": "module",
    "package_declaration": "package",
    "class_declaration": "class",
    "function_body_declaration": "function",
    "class_constructor_declaration": "function",
    "task_body_declaration": "task",
    "property_declaration": "property",
    "sequence_declaration": "sequence",
    "covergroup_declaration": "covergroup",
}
_PROCESSES = {"always_construct": "always", "initial_construct": "initial"}
_IDENTIFIERS = ("simple_identifier", "escaped_identifier")
_INSTANCES = [f"{unit}_instantiation" for unit in ("module", "interface", "program", "udp")]
_OBJECTS = {
    "data_declaration": "signal",
    "net_declaration": "signal",
    "struct_union_member": "field",
    "parameter_declaration": "generic",
    "local_parameter_declaration": "constant",
    "genvar_declaration": "index",
}
_WITH_PORTS = ("module", "interface", "program", "primitive")
_DIRECTIONS = {"input": "in", "output": "out", "inout": "inout", "ref": "inout"}
_EXPRESSIONS = frozenset(
    {"expression", "constant_expression", "concurrent_assertion_item", "attribute_instance"}
    | {"package_import_declaration", "event_control", "modport_declaration", "simple_identifier"}
)
_STATEMENTS = frozenset(
    {"statement", "statement_or_null", "function_statement_or_null", "continuous_assign"}
    | {"tf_port_list", "gate_instantiation"}
)

_EDGE = re.compile(rb"\b(pos|neg)edge\b")
_BLOCK_NAME = re.compile(rb"[^;]*?\bbegin\s*:\s*(\w+)")
_INDEX = re.compile(r"\[[^\[\]]*\]")
_DOTTED = re.compile(r"[A-Za-z_][\w$]*(\.[\w$]+)*")


def read(root: Node, thorough: bool) -> Scope:
    """The file's scope. Only a thorough reading has assignments and connections."""
    opaque = _EXPRESSIONS if thorough else _EXPRESSIONS | _STATEMENTS
    file = syntax.scopes(root, _THOROUGH if thorough else _READERS, opaque)
    for unit in file.scopes:
        _join_ports(unit)
    return file


def label(node: Node) -> tuple[str, str]:
    kind = node.type
    if kind in _SCOPES:
        return _SCOPES[kind], _scope_name(node)
    if kind in _PROCESSES:
        return _PROCESSES[kind], _block_name(node)
    if kind == "generate_block" and (name := field(node, "name")):
        return "generate", name
    if kind == "type_declaration":
        return "type", field(node, "type_name")
    if kind in _INSTANCES:
        first = next(syntax.descendants(node, "name_of_instance"), None)
        return "instance", _identifier(first)
    if kind == "case_item":
        return "", re.sub(r"(?<!:):(?!:)(?![^\[]*\]).*", "", syntax.opening(node)).strip(", ")[:60]
    if kind == "statement_or_null" and (before := node.prev_named_sibling):
        if before.type == "cond_predicate":
            return "", f"if ({spelling(before)[:56]})"
        if before.type == kind and node.parent and node.parent.type == "conditional_statement":
            return "", "else"
    return "", ""


def _identifier(node: Node | None) -> str:
    return spelling(child(node, *_IDENTIFIERS)).removeprefix("\\")


def _scope_name(node: Node) -> str:
    if node.type == "class_constructor_declaration":
        return "new"
    first = first_child(node)
    header = first if first and first.type.endswith(("header", "ansi_declaration")) else node
    return field(header, "name").removeprefix("\\") or _identifier(header)


def _block_name(node: Node) -> str:
    found = _BLOCK_NAME.match((node.text or b"")[:200])
    return found[1].decode() if found else ""


def _scope(node: Node, outer: Scope) -> Scope:
    start = line(child(first_child(node), "module_keyword") or node)  # after any attributes
    scope = outer.open(_SCOPES[node.type], _scope_name(node), start, last_line(node))
    scope.damaged = node.has_error
    return scope


def _process(node: Node, outer: Scope) -> Scope:
    scope = outer.open(_PROCESSES[node.type], "", line(node), last_line(node))
    scope.clocked = bool(_EDGE.search((node.text or b"")[:200]))
    return scope


def _named_process(node: Node, outer: Scope) -> None:
    """Without reading the statements, among which the block's name stands."""
    outer.open(_PROCESSES[node.type], _block_name(node), line(node), last_line(node))


def _block(node: Node, outer: Scope) -> Scope:
    name = _identifier(node)
    is_scope = name or child(node, "block_item_declaration")
    return outer.open("block", name, line(node), last_line(node)) if is_scope else outer


def _generate(node: Node, outer: Scope) -> Scope:
    scope = outer.open("generate", field(node, "name"), line(node), last_line(node))
    parent, before = node.parent, node.prev_named_sibling
    if parent and parent.type == "loop_generate_construct":
        start, test = child(parent, "genvar_initialization"), child(parent, "constant_expression")
        scope.condition = f"for {spelling(start).removeprefix('genvar ')}; {spelling(test)}"
        if start and spelling(start).startswith("genvar"):
            scope.declarations.append(Declaration(_identifier(start), "index", line(start)))
    elif before and before.type == "constant_expression":
        scope.condition = f"if {spelling(before)}"
    else:
        scope.condition = "else"
    return scope


def _between(node: Node, start: int, end: int) -> str:
    text = (node.text or b"")[start - node.start_byte : end - node.start_byte]
    return " ".join(text.decode(errors="replace").split())


def _declarator(node: Node, name: Node, kind: str, data_type: str) -> Declaration:
    """`name [dimensions] = default`."""
    dimensions, _, default = _between(node, name.end_byte, node.end_byte).partition("=")
    declared = Declaration(spelling(name).removeprefix("\\"), kind, line(name), data_type)
    declared.dimensions, declared.default = dimensions.strip(), default.strip()
    return declared


def _objects(node: Node, kind: str) -> list[Declaration]:
    """`logic [3:0] a, b = 1`, after whichever keyword."""
    holder = child(node, "type_parameter_declaration") or node
    names = next((n for n in holder.named_children if n.type.startswith("list_of_")), None)
    if not names:
        return []
    data_type = _between(node, node.start_byte, names.start_byte)
    members = _members(node) if "{" in data_type else []
    data_type = re.sub(r"^(parameter|localparam|input|output|inout|ref)\b ?|\{.*\}", "", data_type)
    found = []
    for item in names.named_children:
        if name := item if item.type in _IDENTIFIERS else child(item, *_IDENTIFIERS):
            found.append(_declarator(item, name, kind, data_type))
            found[-1].members = members
    return found


def _members(node: Node) -> list[Declaration]:
    members = []
    for part in syntax.descendants(node, "struct_union_member", "enum_name_declaration"):
        if part.type == "enum_name_declaration":
            members.append(Declaration(_identifier(part), "literal", line(part)))
        elif len(part.text or b"") < 5000 and (part.text or b"").count(b"{") < 20:
            members += _objects(part, "field")
    return members


def _object(node: Node, scope: Scope) -> None:
    if definition := child(node, "type_declaration"):
        if name := definition.child_by_field_name("type_name"):
            members = _members(definition)
            base = "" if members else spelling(first_child(definition))
            declared = Declaration(spelling(name), "type", line(name), base, members=members)
            scope.declarations.append(declared)
        return
    kind = _OBJECTS[node.type]
    if kind == "generic" and (scope.lists_generics or scope.kind not in _WITH_PORTS):
        kind = "constant"
    elif kind == "signal" and scope.kind not in (*_WITH_PORTS, "generate", "file"):
        kind = "variable"
    for declared in _objects(node, kind):
        scope.declarations.append(declared)
        if declared.default and node.type == "net_declaration":
            scope.assignments.append(Assignment((declared.name,), declared.line))


def _parameter_list(node: Node, scope: Scope) -> None:
    kind = "generic"
    for item in node.named_children:
        inner = child(item, "parameter_declaration", "local_parameter_declaration")
        if inner:
            kind = _OBJECTS[inner.type]
        scope.declarations += _objects(inner or item, kind) or [
            _declarator(each, first_child(each) or each, kind, "")
            for each in children(item, "param_assignment")
        ]
    scope.lists_generics = True


def _port_list(node: Node, scope: Scope) -> None:
    """A port with no direction or type has that of the one before it."""
    kind = "argument" if node.type == "tf_port_list" else "port"
    direction, data_type = "in" if kind == "argument" else "inout", ""
    for item in children(node, "ansi_port_declaration", "tf_port_item"):
        name = item.child_by_field_name("port_name") or item.child_by_field_name("name")
        if not name:
            continue
        if header := _between(item, item.start_byte, name.start_byte):
            word = re.match(r"\w*", header)
            if word and word[0] in _DIRECTIONS:
                direction, header = _DIRECTIONS[word[0]], header[word.end() :].strip()
            elif child(item, "interface_port_header"):
                direction = "interface"
            data_type = header
        scope.declarations.append(declared := _declarator(item, name, kind, data_type))
        declared.direction = direction


def _port_names(node: Node, scope: Scope) -> None:
    """Verilog-1995's header has only the order. The body says the rest."""
    for port in children(node, "port"):
        if name := _identifier(port) or spelling(port):
            scope.declarations.append(Declaration(name, "port", line(port)))


def _port(node: Node, scope: Scope) -> None:
    kind = "argument" if scope.kind in ("function", "task") else "port"
    direction = _DIRECTIONS.get(re.split(r"\W", spelling(node))[0], "in")
    for declared in _objects(node, kind):
        declared.direction = direction
        scope.declarations.append(declared)


def _join_ports(unit: Scope) -> None:
    """`module m(q); output q; reg [3:0] q;` declares one port, three times over."""
    listed = {port.name: port for port in unit.declared("port") if not port.direction}
    kept = []
    for each in unit.declarations:
        port = listed.get(each.name, each)
        if port is each:
            kept.append(each)
            continue
        if each.direction and not port.direction:
            port.line, port.direction = each.line, each.direction
        if "[" not in port.type:
            port.type, port.dimensions = each.type or port.type, each.dimensions
    unit.declarations = kept


def _instances(node: Node, scope: Scope) -> list[tuple[Instance, Node]]:
    node = child(node, node.type) or node  # the grammar nests one that stands in an interface
    unit = _identifier(node)
    found = [
        (Instance(_identifier(child(each, "name_of_instance")), unit, line(node)), each)
        for each in children(node, "hierarchical_instance", "udp_instance")
    ]
    scope.instances += [instance for instance, _ in found]
    return found


def _instance(node: Node, scope: Scope) -> None:
    _instances(node, scope)


def _connected_instance(node: Node, scope: Scope) -> None:
    for instance, each in _instances(node, scope):
        ports = child(each, "list_of_port_connections") or each
        kinds = ("named_port_connection", "ordered_port_connection", "output_terminal")
        for position, port in enumerate(children(ports, *kinds)):
            text = spelling(port)
            formal = field(port, "port_name") or ("*" if text == ".*" else position)
            if isinstance(formal, str):
                text = field(port, "connection") if "(" in text else formal
            instance.connections.append(Connection(formal, _names(text), line(port)))


def _names(text: str) -> tuple[Name, ...]:
    """The objects in `a.b[1]` or `{a, b}`."""
    for _ in range(8):
        text, count = _INDEX.subn("", text)
        if not count:
            break
    parts = [part.strip("{} ") for part in text.split(",")]
    return tuple(tuple(part.split(".")) for part in parts if _DOTTED.fullmatch(part))


def _target(node: Node, scope: Scope) -> None:
    value = node.parent.named_children[-1] if node.parent else node
    text = spelling(value) if value.type == "expression" else ""
    source = tuple(text.split(".")) if _DOTTED.fullmatch(text) else ()
    scope.assignments += [Assignment(name, line(node), source) for name in _names(spelling(node))]


def _call(node: Node, scope: Scope) -> None:
    arguments = children(child(node, "list_of_arguments"), "expression")
    connections = [Connection(at, _names(spelling(a)), line(a)) for at, a in enumerate(arguments)]
    called = spelling(first_child(node))
    scope.calls.append(Instance("", called, line(node), connections=connections))


def _system_call(node: Node, scope: Scope) -> None:
    arguments = children(child(node, "list_of_arguments"), "expression")
    if spelling(first_child(node)).startswith("$readmem") and len(arguments) > 1:
        scope.assignments += [Assignment(n, line(node)) for n in _names(spelling(arguments[1]))]


def _loop_variable(node: Node, scope: Scope) -> None:
    for name in children(node, *_IDENTIFIERS):
        scope.declarations.append(Declaration(spelling(name), "index", line(name)))


def _loop(node: Node, outer: Scope) -> Scope:
    return outer.open("block", "", line(node), last_line(node))


_READERS: dict[str, syntax.Reader] = {
    **dict.fromkeys(_SCOPES, _scope),
    **dict.fromkeys(_PROCESSES, _named_process),
    **dict.fromkeys(_OBJECTS, _object),
    **dict.fromkeys(_INSTANCES, _instance),
    **dict.fromkeys([f"{way}_declaration" for way in (*_DIRECTIONS, "tf_port")], _port),
    "generate_block": _generate,
    "parameter_port_list": _parameter_list,
    "list_of_port_declarations": _port_list,
    "list_of_ports": _port_names,
}
_THOROUGH = _READERS | {
    **dict.fromkeys(_PROCESSES, _process),
    **dict.fromkeys(_INSTANCES, _connected_instance),
    **dict.fromkeys(["variable_lvalue", "net_lvalue"], _target),
    **dict.fromkeys(["seq_block", "par_block"], _block),
    **dict.fromkeys(["for_variable_declaration", "loop_variables"], _loop_variable),
    "loop_statement": _loop,
    "tf_port_list": _port_list,
    "tf_call": _call,
    "system_tf_call": _system_call,
}
