from vivado_agent_mcp.vivado import block_design


def cell(name, library, kind, settings=""):
    return f"""<s:componentInstance><s:instanceName>{name}</s:instanceName>
    <s:componentRef s:vendor="x" s:library="{library}" s:name="{kind}" s:version="1"/>
    <s:configurableElementValues>{settings}</s:configurableElementValues></s:componentInstance>"""


def level(library, name, *cells):
    return f"""<s:design><s:library>{library}</s:library><s:name>{name}_imp</s:name>
    <s:componentInstances>{"".join(cells)}</s:componentInstances></s:design>"""


def test_an_xml_design_has_levels_interconnects_and_named_masters():
    inner = "BlockDiagram/top_imp"
    tag = "s:configurableElementValue"
    core = f'<{tag} s:referenceId="appcore">x:ip:bus:2</{tag}>'
    levels = (
        level("BlockDiagram", "top", cell("io", inner, "io"), cell("bus", inner, "bus", core))
        + level(inner, "io", cell("gpio", "ip", "axi_gpio"))
        + level(inner, "bus", cell("xbar", "ip", "axi_crossbar"))
    )
    cells, (segment,) = block_design.parse(
        f"""<bd:repository xmlns:bd="b" xmlns:s="s">{levels}<s:component>
        <s:library>Addressing/cpu</s:library><s:addressSpaces><s:addressSpace><s:name>Data</s:name>
        <s:segments><s:segment><s:displayName>/io/gpio/Reg</s:displayName></s:segment></s:segments>
        </s:addressSpace></s:addressSpaces></s:component></bd:repository>"""
    )
    assert cells == [
        {"name": "io/gpio", "type": "x:ip:axi_gpio:1"},
        {"name": "bus", "type": "x:ip:bus:2"},
    ]
    assert (segment["master"], segment["slave"]) == ("cpu/Data", "io/gpio/Reg")
