"""A graph as a written procedure, in Markdown."""

from collections.abc import Iterable, Iterator

from pgraph.formats.written.legend import legend
from pgraph.formats.written.markup import code, escaped, sentence
from pgraph.formats.written.outline import Outline, is_plain, title
from pgraph.formats.written.plain_words import below, claim, quoted
from pgraph.formats.written.provenance import provenance
from pgraph.graph.expressions import ALWAYS
from pgraph.graph.schema import Edge, Graph, Node

_DEAD_END = "No way on is laid down: stop and say so."


def procedure_text(graph: Graph) -> str:
    """Ordered steps with their branches and pitfalls, where judgement is needed, and where it all came from."""
    outline = Outline(graph)
    return document(outline, steps_text(outline))


def document(outline: Outline, steps: str) -> str:
    parts = [
        *(f"# {outline.title}", escaped(outline.graph.description)),
        _preconditions(outline.graph),
        *("## Steps", steps),
        *("## Where judgement is needed", outline.judgement()),
        *("## Where this came from", provenance(outline.graph)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def how_to_read(outline: Outline) -> str:
    text = "Begin at step 1, and do only the steps that you are sent to."
    if any(edge.when not in ("", ALWAYS) for edge in outline.graph.edges):
        text += (
            " Take the first branch that applies. A name in a condition is a fact: a value that came with the task,"
            " or a field that a tool returned."
        )
    return " ".join([text, *legend(outline.graph)])


def _preconditions(graph: Graph) -> str:
    lines = []
    for rule in graph.preconditions:
        lines.append(f"- Call {code(rule.tool)} only if {claim(rule.when)}. {sentence(escaped(rule.reason))}".strip())
        lines += below(rule.when)
    return "\n".join(["## Preconditions\n\nThese hold at every step.\n", *lines]) if lines else ""


def steps_text(outline: Outline) -> str:
    if outline.graph.parts == Graph.smallest().parts:
        return "No steps are laid down yet."
    return "\n\n".join([how_to_read(outline), *(_step(outline, node) for node in outline.steps)])


def _step(outline: Outline, node: Node) -> str:
    marker = f"{outline.numbers[node.id]}. "
    edges = outline.branches(node)
    said = [f"**{sentence(escaped(title(node.id)))}**", sentence(escaped(node.description))]
    for name, question in node.ask.items():
        said.append(f'Unless {code(name)} is known, ask a person for it: "{escaped(str(question))}"')
    if node.tool:
        said.append(f"Call {quoted(node.action or node.tool)}{' automatically' if node.auto else ''}.")
    lines = [*below(node.action, ""), *_work(outline, node)]
    if node.id in outline.graph.ends or not edges:
        ending = "The procedure ends here." if node.id in outline.graph.ends else _DEAD_END
        if lines:
            lines.append(f"- {ending}")
        else:
            said.append(ending)
    if len(edges) == 1 and is_plain(edges[0]) and not (edges[0].on_error or lines):
        said.append(f"Then {outline.move(edges[0])}." if any(said[1:]) else f"Now {outline.move(edges[0])}.")
        lines = _advice(outline.last_advice(edges[0]))
    else:
        lines += [line for edge in edges for line in _branch(outline, edge, edge is edges[0])]
    return f"\n{' ' * len(marker)}".join([marker + " ".join(filter(None, said)), *lines])


def _work(outline: Outline, node: Node) -> Iterator[str]:
    yield from _advice(outline.advice(node))
    for name, value in node.set.items():
        yield f"- Set {code(name)} to {quoted(value)}."
        yield from below(value)
    if node.postcondition not in ("", ALWAYS):
        yield f"- Check afterwards that {claim(node.postcondition)}."
        yield from below(node.postcondition)


def _branch(outline: Outline, edge: Edge, is_first: bool) -> Iterator[str]:
    tests = ["the call fails"] if edge.on_error else []
    if edge.when not in ("", ALWAYS):
        tests.append(claim(edge.when))
    move = outline.move(edge)
    if edge.condition:
        # A prose condition may be a clause, a phrase or the answer to the step's question, so it is not reworded.
        yield f"- {', and if '.join([escaped(edge.condition).rstrip('.:'), *tests])}: {move}."
    elif tests:
        yield f"- If {', and if '.join(tests)}, {move}."
    elif outline.is_open_choice(edge):
        yield f"- You may {move}."
    else:
        yield f"- {'Then' if is_first else 'Otherwise,'} {move}."
    yield from below(edge.when)
    yield from (f"  {line}" for line in _advice(outline.last_advice(edge)))


def _advice(texts: Iterable[tuple[str, str]]) -> list[str]:
    return [f"- {label}: {sentence(text)}" for label, text in texts]
