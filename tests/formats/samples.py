"""Graphs to export, and strategies for more."""

from itertools import pairwise
from pathlib import Path

from hypothesis import strategies as st

from pgraph.api.export import export
from pgraph.api.imports import import_graph
from pgraph.graph import checks
from pgraph.graph.files import load_graph
from pgraph.graph.schema import Edge, Graph, Node, Precondition

PARCEL = load_graph(Path(__file__).parents[2] / "datasets" / "graphs" / "parcel.yaml")
RENEWALS = load_graph(Path(__file__).with_name("renewals.yaml"))
START, END = Node(id="Start", type="STATE"), Node(id="End", type="STATE")

DESK = Graph(
    name="order-desk",
    description="Handle the customer's ticket with the tools, then finish.",
    origin={
        **{"environment": "order-desk", "model": "scripted", "refiner": "mine", "seed": 0, "rounds": 4},
        "test": {"n": 24, "react": 0.25, "graph": 0.75, "diff": 0.5, "interval": [0.4, 0.6], "verdict": "clear gain"},
    },
    nodes=(
        START,
        END,
        *(Node(id=name) for name in ("reship", "refund", "send_coupon", "escalate", "check_customer")),
        Node(id="look_up_order", description="Get the order's details."),
    ),
    edges=tuple(
        Edge(source=source, target=target, when=when)
        for source, target, when in [
            ("Start", "look_up_order", ""),
            ("look_up_order", "escalate", "total > 200"),
            ("look_up_order", "check_customer", 'total <= 200 and status == "damaged"'),
            ("look_up_order", "send_coupon", 'total <= 200 and status == "late"'),
            ("look_up_order", "reship", 'total <= 200 and status not in ["damaged", "late"]'),
            ("check_customer", "refund", 'tier == "gold"'),
            ("check_customer", "reship", 'tier != "gold"'),
            *((name, "End", "") for name in ("reship", "refund", "send_coupon", "escalate")),
        ]
    ),
)

RESEARCH = Graph(
    name="research",
    nodes=(START, END, Node(id="search"), Node(id="weigh", type="REASONING", description="Weigh the evidence")),
    edges=(
        Edge(source="Start", target="search", guidance="Search for the first entity in the question."),
        Edge(source="search", target="weigh"),
        Edge(source="weigh", target="search", condition="A fact is missing", pitfalls="Do not repeat a query."),
        Edge(source="weigh", target="End", condition="Both facts are known", guidance="Answer in a few words."),
    ),
)

SHELVES = {f"book {number}": f"shelf, `{number % 7}`" for number in range(40)}
LONG_RULE = " or ".join(f'(len(overdue) > {number} and reader.kind == "kind {number}")' for number in range(4))
LIBRARY = Graph(
    name="library",
    nodes=(
        Node(id="Start", type="STATE", set={"loans": 'find_all("L[0-9]+", task)', "overdue": [], "shelves": SHELVES}),
        Node(
            id="read",
            action="get_loan(loan=loans[0])",
            auto=True,
            set={"overdue": "overdue + [loans[0]] if days_late > 0 else overdue", "loans": "loans[1:]"},
        ),
        Node(id="renew", description="Renew the loans that the reader asks for."),
        Node(id="tell", action=f"finish(answer=f'{{len(overdue)}} overdue' + {'!' * 90!r})", auto=True),
        END,
    ),
    edges=(
        Edge(source="Start", target="read", guidance="Begin with the oldest.", pitfalls="Read none twice."),
        Edge(source="read", target="read", when="len(loans) > 0", pitfalls="Read none twice."),
        Edge(source="read", target="tell", when=LONG_RULE, guidance="Be brief."),
        Edge(source="read", target="tell", when="any(call.failed for call in calls)", guidance="Apologise."),
        Edge(source="read", target="renew", when="ALWAYS", guidance="One call for each loan."),
        Edge(source="renew", target="End", guidance="Say the new dates."),
        Edge(source="tell", target="End"),
    ),
    preconditions=(
        Precondition(tool="renew", when="arguments.loan not in overdue", reason="An overdue loan cannot be renewed."),
        Precondition(tool="renew", when=LONG_RULE),
    ),
)

AWKWARD = [
    *("<script>alert(1)</script>", "a: b", "say \"hi\" and 'bye'", "{x} {{ y }} {% z %}", "=SUM(1)", "end", "node"),
    *("back\\slash\\", "\\N \\n", "a --- b", "---", "a --> b | c", "# one\n## two", "1. first", "`tick` **bold**"),
    *("%%{init: {}}%%", "&amp; #35; #quot;", "é 日本語 ⚠️", '"""; import os #', "[a](b) ![c](d)", "$$x$$ fa:fa-car"),
    *(
        "when `x > 1`",
        "call `drop`",
        "tab\there\x00\x85",
        "direction TB",
        "style a fill:#f9f;",
        "- _x_",
        "<!-- y -->",
        "www.a.test",
        "constructor",
        "set `a = 1`",
        "only if `a`",
        "the rule below holds",
        "```python",
        "__end__",
        "<b>x</b>",
    ),
]


def chain(texts):
    """Each text stands in every place where a graph takes text."""
    names = ["Start", *texts, "End"]
    return Graph(
        name=texts[0],
        description=" ".join(texts),
        origin={text: text for text in texts},
        nodes=(START, END, *(Node(id=text, description=text, action=f"note(text={text!r})") for text in texts)),
        edges=tuple(
            Edge(source=a, target=b, when=f"label != {b!r}", condition=b, guidance=b, pitfalls=b)
            for a, b in pairwise(names)
        ),
    )


texts = st.one_of(st.just(""), st.sampled_from(AWKWARD), st.text(max_size=12))
VALUES = ["ALWAYS", "n > 1", 'kind in ["a", "`b`"] or not a.b', "x == 'two  spaces'", "f'{n + 1}\xa0**MUST**'"]
VALUES += [LONG_RULE, repr(SHELVES), f"[x for x in {[*AWKWARD, chr(0xA0)]!r} if x + '```' in task]"]
expressions, values = st.sampled_from(["", "", "", *VALUES]), st.sampled_from(VALUES)


@st.composite
def graphs(draw):
    names = st.one_of(st.sampled_from(["Start", "End", "start", "a", "look_up", "A b"]), texts).map(str.strip)
    ids = draw(st.lists(names.filter(bool), min_size=2, max_size=5, unique=True))
    nodes = [
        Node(
            id=name,
            type=draw(st.sampled_from(["ACTION", "REASONING", "STATE"])),
            description=draw(texts),
            action=draw(st.sampled_from(["", "", "a", "look_up(n, to='`x`')", f"look-up({LONG_RULE})"])),
            set=draw(st.dictionaries(st.sampled_from(["a", "n", "é"]), values, max_size=2)),
            auto=draw(st.booleans()),
            ask=draw(st.dictionaries(st.sampled_from(["n", "é"]), texts.map(lambda text: f"{text}?"), max_size=2)),
            postcondition=draw(expressions),
            terminal=name == ids[-1] and draw(st.booleans()),
        )
        for name in ids
    ]
    pairs = draw(st.lists(st.tuples(st.sampled_from(ids[:-1]), st.sampled_from(ids)), max_size=5))
    edges = [
        Edge(
            source=source,
            target=target,
            relation=draw(st.sampled_from(["LEADS_TO", "TRIGGERS"])),
            when=draw(expressions),
            on_error=draw(st.sampled_from([False, False, True])),
            **{field: draw(texts) for field in ("condition", "guidance", "pitfalls")},
        )
        for source, target in [*pairs, (ids[0], ids[-1])]
    ]
    graph = Graph(name=draw(texts), description=draw(texts), start=ids[0], nodes=nodes, edges=edges)
    rules = st.builds(Precondition, tool=st.sampled_from(["a", "look_up", "unused"]), when=values, reason=texts)
    graph = graph.replace(preconditions=draw(st.lists(rules, max_size=2)))
    return (
        graph.replace(nodes=(*nodes[:-1], nodes[-1].model_copy(update={"terminal": True})))
        if checks.errors(graph)
        else graph
    )


def imported(name, text, **options):
    Path(name).write_text(text, encoding="utf-8")
    return import_graph(name, **options)


def exported(graph, name, format=None):
    return export(graph, name, format).files[0].read_text(encoding="utf-8")


def arrows(graph, field="condition"):
    return [(edge.source, edge.target, getattr(edge, field)) for edge in graph.edges]


DOT = r"""
/* a comment */ DiGraph "My flow" {
    node1 [label=<A <b>&amp;</b> B>]  // not a keyword
    subgraph cluster_0 { label="Checks"; node [shape=diamond]; "is ok" [label="All\l" + "ok?"; color=red] }
    node1:p:s -> "is ok"
    "is ok" -> {a b} [label="n > 1"]
    edge [label="say \"hi\" &amp; go"]
    a, b -> -1.5
}
"""
MERMAID = """\
---
title: My flow
---
%%{init: {"theme": "base"}}%%
flowchart LR
    %% a comment --> not an edge
    A([Begin]) --> B{All<br/>ok?}
    B -->|"n > 1"| C["Say #quot;hi#quot; (twice)"]:::red
    B -- No, not yet --> step-2[(Log)];
    subgraph s [Later]
        direction TB
        C & step-2 == "a|b; c" ==> E
    end
    E -. retry .-> B; E L_E_F_0@--->|done|F@{ shape: rect, label: "Pack" }
    F-->G((Bye))
    L_E_F_0@{ animate: true }
    classDef red fill:#f96
    style A fill:#fff,stroke:#333;
"""
SOP = """\
# Expense claims

## Overview
Approve or return a claim.

## Parameters
- **claim_id** (required): The claim

## Steps

### 1. Read the claim
Open it and
read it.

**Constraints:**
- You MUST call `get_claim(claim_id)`
- You MUST NOT edit the claim because it is a record
- If amount > 50, You MUST go to Step 3

### 2. Pay
- You SHOULD reply in this form:
  ```
  ### 9. Not a step
  ```
- When in doubt, send the reader to step 1 again

### Step 3: Pay

## Examples
"""
