"""Exports drawn by Graphviz and Mermaid themselves, and our readers against their parsers."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from pgraph.api.imports import import_graph
from pgraph.formats.diagrams.diagram import draw
from pgraph.graph.schema import Graph
from tests.formats.samples import (
    AWKWARD,
    DESK,
    DOT,
    LIBRARY,
    MERMAID,
    PARCEL,
    RENEWALS,
    RESEARCH,
    arrows,
    chain,
    exported,
    imported,
)

pytestmark = pytest.mark.slow

LONG = RESEARCH.replace(description='é\\"' * 9000)
GRAPHS = [RENEWALS, DESK, LIBRARY, PARCEL, RESEARCH, Graph.smallest(), chain(AWKWARD)]
PAGE = """<meta charset="utf-8"><script src="{script}"></script><body><script>
(async () => {{
  mermaid.initialize({{startOnLoad: false}});
  const results = [];
  for (const [index, text] of {texts}.entries()) {{
    try {{
      const holder = document.createElement("div");
      holder.innerHTML = (await mermaid.render("g" + index, text)).svg;
      const shown = selector => [...holder.querySelectorAll(selector)].map(each => each.textContent);
      const edges = [...holder.querySelectorAll(".flowchart-link")].map(each => each.dataset.id);
      results.push({{labels: [...shown("g.node"), ...shown("g.edgeLabel")], edges}});
    }} catch (error) {{ results.push({{error: String(error)}}); }}
  }}
  document.body.textContent = "RESULTS" + JSON.stringify(results);
}})();
</script>"""


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def output(*command, input=None):
    return subprocess.run(command, input=input, capture_output=True, check=True, encoding="utf-8", timeout=200).stdout


def mermaid(texts):
    """Finds the npm package at $PGRAPH_TEST_MERMAID, or else among npm's global packages."""
    package = os.environ.get("PGRAPH_TEST_MERMAID") or Path(output(program("npm"), "root", "-g").strip(), "mermaid")
    script = Path(package, "dist", "mermaid.min.js")
    if not script.is_file():
        pytest.skip("Mermaid is not installed: npm install -g mermaid")
    page = Path("page.html").absolute()
    page.write_text(PAGE.format(script=script.as_uri(), texts=json.dumps(texts).replace("<", "\\u003c")))
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]
    options = ["--headless", "--no-sandbox", "--user-data-dir=profile", "--virtual-time-budget=60000", "--dump-dom"]
    dom = output(program("chromium"), *offline, *options, page.as_uri())
    results = json.loads(html.unescape(re.search(r"<body>RESULTS(.*)</body>", dom, re.DOTALL)[1]))
    assert [result.get("error") for result in results] == [None] * len(texts)
    return results


def labels(graph):
    diagram = draw(graph)
    return words(part.label for part in (*diagram.boxes.values(), *diagram.arrows))


def words(texts):
    """Without spaces, since the tools wrap lines as they like."""
    return sorted(filter(None, ("".join(text.split()) for text in texts)))


@pytest.mark.parametrize("graph", [*GRAPHS, LONG])
def test_graphviz_shows_every_label_as_text(graph):
    svg = ElementTree.fromstring(output(program("dot"), "-Tsvg", input=exported(graph, "g.dot")))
    parts = [group for group in svg.iterfind(".//{*}g") if group.get("class") in ("node", "edge")]
    assert len(parts) == len(graph.all_nodes) + len(graph.all_edges)
    assert words(" ".join(text.text for text in part.iterfind(".//{*}text")) for part in parts) == labels(graph)


def test_mermaid_shows_every_label_as_text():
    for graph, drawn in zip(GRAPHS, mermaid([exported(graph, "g.mmd") for graph in GRAPHS]), strict=True):
        assert len(drawn["edges"]) == len(graph.all_edges)
        assert words(label for label in drawn["labels"] if label not in graph.procedures) == labels(graph)


def test_our_dot_reader_finds_the_edges_that_graphviz_finds():
    theirs = json.loads(output(program("dot"), "-Tdot_json", input=DOT))
    names = [each["name"] for each in theirs["objects"]]
    ours = [arrow[:2] for arrow in arrows(imported("g.dot", DOT).graph)]
    assert sorted(ours) == sorted((names[edge["tail"]], names[edge["head"]]) for edge in theirs["edges"])


def test_our_mermaid_reader_finds_the_edges_that_mermaid_finds():
    texts = [
        MERMAID,
        "graph TD;a-->b;b---c",
        "graph LR\na-- x-y -->b--oc\nc-.->d==>e_1 & f.g\n",
        "graph TD\na>x]-->\nb[/y/]",
    ]
    for text, theirs in zip(texts, mermaid(texts), strict=True):
        ours = [f"L_{edge.source}_{edge.target}" for edge in imported("g.mmd", text).graph.edges]
        assert sorted(ours) == sorted(name.rpartition("_")[0] for name in theirs["edges"])


def test_real_procedures_are_drawn_again_by_both(real_data):
    graphs = [import_graph(path).graph for path in sorted((real_data / "tau2-bench").glob("*.dot"))]
    assert len(graphs) == 2
    for graph, drawn in zip(graphs, mermaid([exported(graph, "g.mmd") for graph in graphs]), strict=True):
        assert words(drawn["labels"]) == labels(graph)
        assert output(program("dot"), "-Tsvg", input=exported(graph, "g.dot")).count('class="edge"') == len(graph.edges)
