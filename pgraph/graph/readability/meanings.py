"""Parts whose words are missing, empty or incomplete. A reader has only the words, so they must carry the procedure."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from pgraph.graph.expressions import expression
from pgraph.graph.expressions.functions import TAKE_PATTERN
from pgraph.graph.places import expressions, reads, texts
from pgraph.graph.readability.mechanics import excerpt
from pgraph.graph.readability.phrases import Phrases, listed
from pgraph.graph.references import Problem
from pgraph.graph.schema import Edge, Graph, Node, Routine, Term

_LONGEST_FORMULA = 40
"""In operations."""
_OPERATIONS_PER_WORD = 1.5
_MOST_SHARING = 2
"""Of different parts that have the very same words."""
_FILLER = re.compile(
    r".|\d+|an|the|this|that|its?|do|does|is|of|to|see|as|step|node|term|value|helper|parameter|procedure|thing|next"
    r"|todo|tbd|description|meaning|means|code|formula|expression|above|below|here"
)
_CODE = re.compile(r"==|!=|\blambda \w+:|\\[dwsb]|\(\?[:iPs]|\[\^|\[(?:a-z|A-Z|0-9)|\b(?:find|find_all|sub|len)\(")
_PATTERN_SYNTAX = re.compile(r"\(\?P<\w+>|\(\?[a-zA-Z]+[:)]|\\.|\[(?:\\.|[^\]])*\]|\{[\d,]*\}|.[?*]|[^\w ]")
_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def missing_words(phrases: Phrases) -> Iterator[Problem]:
    graph = phrases.graph
    shared = Counter(words for words, _ in set(_meanings(graph)))

    def is_empty(text: str, name: str) -> bool:
        return says_nothing(text, name) or shared[_plain(text)] > _MOST_SHARING

    for name, parameter in graph.parameters.items():
        if is_empty(parameter.means, name):
            yield f"The parameter {name!r} needs a `means` that says what it is for.", ("parameters", name)
        if code := _CODE.search(str(parameter).replace("\\\\", "\\")):
            mend = "Keep plain words in it, and build the pattern in a term."
            yield f"The parameter {name!r} holds code ({excerpt(code[0])}). {mend}", ("parameters", name)
    for name, term in graph.terms.items():
        if is_empty(term.means, name):
            yield f"The term {name!r} needs a `means` from which a reader could work it out by hand.", ("terms", name)
        if not phrases.is_plain(expression(term.formula)):  # otherwise its formula is said beside its meaning
            yield from ((f"The term {name!r} {problem}", ("terms", name)) for problem in _gaps(term))
    advice = ((edge.target, f"{edge.condition} {edge.guidance} {edge.pitfalls}") for edge in graph.all_edges)
    arrivals = {target for target, text in advice if not is_empty(text, target)}
    for routine in graph.routines.values():
        if routine.name and is_empty(routine.description, routine.name):
            yield f"The procedure {routine.name!r} needs a `description` that says what it achieves.", routine.place
        for index, node in _steps(graph, routine):
            if node.id not in arrivals and is_empty(node.description, node.name):
                message = f"The step {node.id!r} needs a `description` of its own, which says what is done and why."
                yield message, (*routine.place, "nodes", index)
    for text, place in texts(graph):
        if place != ("description",) and (code := _CODE.search(text)):
            yield f"The text {excerpt(text)} holds code ({excerpt(code[0])}). Say it in words, with an example.", place
    yield from _copied_values(graph)


def _meanings(graph: Graph) -> Iterator[tuple[str, str]]:
    """Each part's words, with what they stand for."""
    yield from ((_plain(each.means), name) for name, each in graph.parameters.items())
    yield from ((_plain(each.means), each.formula) for each in graph.terms.values())
    yield from ((_plain(node.description), node.tool or node.run) for node in graph.all_nodes)
    yield from ((_plain(edge.guidance), edge.target) for edge in graph.all_edges if not edge.condition)


def _steps(graph: Graph, routine: Routine) -> list[tuple[int, Node]]:
    """Those that need words. A procedure's description speaks for a node that runs it, and for its only step."""
    bounds = {routine.start, *routine.ends}
    steps = [
        (index, node)
        for index, node in enumerate(routine.nodes)
        if node.tool or (node.id not in bounds and (node.type == "REASONING" or len(graph.edges_from(node.id)) > 1))
    ]
    return [] if routine.name and len(steps) == 1 else [(i, node) for i, node in steps if not (node.run or node.ask)]


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def says_nothing(text: str, name: str) -> bool:
    words = _plain(text).split()
    is_unspaced = not text.isascii() and len(text) > 3  # as Chinese is written
    content = {word for word in words if not _FILLER.fullmatch(word)}
    named = _plain(name).split()
    return (
        words in (named, ["call", *named], ["run", *named]) or not content or (len(set(words)) < 2 and not is_unspaced)
    )


def _gaps(term: Term) -> Iterator[str]:
    tree = expression(term.formula).tree
    kinds = ast.Compare | ast.BinOp | ast.BoolOp | ast.Call | ast.Subscript | ast.IfExp | ast.comprehension
    operations = sum(isinstance(node, kinds) for node in ast.walk(tree))
    words = len(set(_plain(term.means).split())) if term.means.isascii() else len(term.means) / 2
    if operations > _LONGEST_FORMULA:
        yield f"has {operations} operations, too many for one meaning. Split it into terms that use each other."
    elif term.means and operations > _OPERATIONS_PER_WORD * words:
        yield "does much more than its `means` says. Say each thing that it does, in order, or split it."
    if unsaid := unstated(tree, term.means):
        some = listed([repr(each) for each in unsaid[:12]])
        yield f"uses {some}, which its `means` does not state. State each exactly, or make a list of them a parameter."


def unstated(tree: ast.expr, words: str) -> list[str]:
    """The numbers, texts and field names of a formula, and the words of its patterns, that the words lack."""
    said = _plain(words)

    def is_stated(constant: str | float) -> bool:
        if isinstance(constant, str):
            return _plain(constant) in said
        spelt = _NUMBER_WORDS[int(constant)] if constant in range(len(_NUMBER_WORDS)) else "?"
        return spelt in said.split() or constant in _numbers(words)

    return [str(each) for each in dict.fromkeys(_constants(tree)) if not is_stated(each)]


def _numbers(text: str) -> list[float]:
    return [float(each.replace(",", "")) for each in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)]


def _constants(node: ast.AST, in_pattern: bool = False) -> Iterator[str | float]:
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Constant(str(text)) if in_pattern:
            yield from (piece.strip() for piece in _PATTERN_SYNTAX.split(text) if len(piece.strip()) > 2)
        case ast.Constant(str() | int() | float() as value) if value not in (0, 1):
            yield value
        case ast.Attribute(_, field):
            yield field
        case ast.Call(ast.Name(function), [pattern, *rest]) if function in TAKE_PATTERN:
            yield from _constants(pattern, in_pattern=True)
            children = [*rest[-1:], *(each for each in rest[:-1] if "\\" not in ast.unparse(each))]
        case ast.Call(ast.Attribute(owner), given, named):
            children = [owner, *given, *named]
        case ast.FormattedValue(value):
            children = [value]
        case ast.Subscript(whole, ast.Constant(int()) | ast.UnaryOp()):
            children = [whole]
    for child in children:
        yield from _constants(child, in_pattern)


def _copied_values(graph: Graph) -> Iterator[Problem]:
    """A number that is written out beside the parameter that holds it would go stale when the parameter changes."""
    reported = set()
    for site in expressions(graph) if graph.parameters else ():
        match site.owner:
            case Term(means=text) | Node(description=text):
                pass
            case Edge() as edge:
                text = f"{graph.by_id[edge.source].description} {edge.condition} {edge.guidance} {edge.pitfalls}"
            case _:
                continue
        numbers = _numbers(
            re.sub(r"(?:(?i:\b(?:step|section|rule)s? )|§ ?)\d[\d.]*|^\d[\d.]*[:)]? (?=[A-Z])", "", text)
        )
        for name in sorted(reads(graph, site.expression, through_terms=False).parameters):
            value = graph.parameters[name].value
            if value in numbers and value not in (0, 1) and (name, text) not in reported:
                reported.add((name, text))
                yield f"The text {excerpt(text)} has {value} written out. Write {{{name}}} there.", site.place
