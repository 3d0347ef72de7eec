"""A graph as a written procedure. Every text is one line of Markdown, and every rule knows its edges."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from pgraph.core.tools.tool import FINISH
from pgraph.formats.written.markup import code, escaped, sentence
from pgraph.formats.written.outline import Exit, Outline, advice_on, is_plain, title
from pgraph.formats.written.provenance import EdgeEvidence, Taken, provenance
from pgraph.formats.written.sentences import Sentences
from pgraph.graph.expressions import ALWAYS
from pgraph.graph.readability.phrases import listed, spaced
from pgraph.graph.schema import Edge, Graph, Handler, Node

_LONGEST_OVERVIEW = 1500
"""A graph with no description of its own has its environment's, which may be a whole manual."""


@dataclass(frozen=True)
class WrittenRule:
    case: str
    """Such as "If ...", "Otherwise" or "If the call fails"."""
    action: str
    edges: tuple[int, ...]
    """Its number in `Graph.all_edges`, and then those that lead on from `node`."""
    node: str | None
    """The full name of the node that is told in this rule, and has no step of its own."""
    taken: Taken | None
    """None if the graph has no evidence."""


@dataclass(frozen=True)
class WrittenStep:
    number: int
    node: str
    """Its full name."""
    title: str
    description: str
    advice: tuple[str, ...]
    commands: tuple[str, ...]
    """What to ask, call or follow."""
    notes: tuple[str, ...]
    rules: tuple[WrittenRule, ...]
    """In the order in which they are tried."""
    then: str
    """How it goes on where no rule says. Nothing means the next step."""
    edges: tuple[int, ...]
    """The edge that `then` stands for, if there is one."""


@dataclass(frozen=True)
class Section:
    routine: str
    title: str
    introduction: str
    handlers: tuple[str, ...]
    steps: tuple[WrittenStep, ...]


@dataclass(frozen=True)
class Entry:
    name: str
    label: str
    text: str
    rows: tuple[str, ...] = ()


@dataclass(frozen=True)
class WrittenProcedure:
    title: str
    overview: tuple[str, ...]
    how_to_read: str
    parameters: tuple[Entry, ...]
    preconditions: tuple[str, ...]
    sections: tuple[Section, ...]
    """The main graph's, and then each procedure's."""
    terms: tuple[Entry, ...]
    """Without those that are said in the one place where they are used."""
    judgement: tuple[str, ...]
    provenance: str

    @classmethod
    def of(cls, graph: Graph, with_code: bool = False) -> "WrittenProcedure":
        say, evidence = Sentences(graph, with_code), EdgeEvidence.of(graph)
        writers = [_SectionWriter(Outline(graph, name), say, evidence) for name in graph.routines]
        sections = tuple(writer.section() for writer in writers)
        return cls(
            title=escaped(title(graph.name.replace("-", " ") or "procedure")),
            overview=tuple(_overview(say)),
            how_to_read=" ".join(_how_to_read(graph, sections, evidence)),
            parameters=tuple(Entry(name, say.defined(spaced(name)), *say.parameter(name)) for name in graph.parameters),
            preconditions=tuple(
                f"Call {code(rule.tool)} only if {say.test(rule.when)}. {sentence(say.text(rule.reason))}".strip()
                for rule in graph.preconditions
            ),
            sections=sections,
            terms=tuple(_term(say, name) for name in graph.terms if name not in say.said_in_place),
            judgement=tuple(line for writer in writers for line in writer.judgement()),
            provenance=provenance(graph),
        )


def _overview(say: Sentences) -> Iterator[str]:
    length = 0
    for paragraph in filter(None, map(say.text, re.split(r"\n\s*\n", say.graph.description))):
        if length and length + len(paragraph) > _LONGEST_OVERVIEW:
            yield "(The graph's description goes on.)"
            return
        length += len(paragraph)
        yield paragraph


def _how_to_read(graph: Graph, sections: tuple[Section, ...], evidence: EdgeEvidence | None) -> Iterator[str]:
    yield "Do the steps in order, unless you are sent elsewhere."
    has_rules = any(step.rules for section in sections for step in section.steps)
    if has_rules:
        yield "Of a step's rules, follow only the first that applies."
        yield "If you cannot tell whether one applies, do not guess."
    if graph.procedures:
        yield "To follow a procedure is to do the steps under its heading, with notes of its own, and then come back."
    if graph.has_names or any(node.set for node in graph.nodes):
        yield "A name in *italics* is a parameter, a term, or a note that you keep until it is noted again."
    yield "A name in `this type` is a tool, an argument, or a field that came with the request or from a tool."
    if graph.nodes_for(FINISH):
        yield f"If you have no tool `{FINISH}`, give its answer as your final reply."
    if evidence and has_rules:
        yield f"After each rule stands how many of {evidence.episodes} training episodes took it, and their mean score."


def _term(say: Sentences, name: str) -> Entry:
    arguments = listed([say.defined(spaced(each)) for each in say.graph.terms[name].of])
    return Entry(name, say.name(name) + (f" (for {arguments})" if arguments else ""), sentence(say.term(name)))


class _SectionWriter:
    def __init__(self, outline: Outline, say: Sentences, evidence: EdgeEvidence | None) -> None:
        self._outline, self._routine, self._say, self._evidence = outline, outline.routine, say, evidence
        self._title = escaped(title(self._routine.name)) if self._routine.name else "Steps"

    def section(self) -> Section:
        routine, say = self._routine, self._say
        said = [sentence(say.text(routine.description))] if routine.name else []
        if routine.inputs:
            said.append(f"You are given {listed(list(map(say.name, routine.inputs)))}.")
        if routine.outputs:
            said.append(f"You come back with {listed(list(map(say.name, routine.outputs)))}.")
        is_empty = self._outline.graph.parts == Graph.smallest().parts
        steps = () if is_empty else tuple(map(self._step, self._outline.steps))
        introduction = "No steps are laid down yet." if is_empty else " ".join(filter(None, said))
        return Section(routine.name, self._title, introduction, tuple(map(self._handler, routine.handlers)), steps)

    def judgement(self) -> Iterator[str]:
        outline, needs = self._outline, defaultdict[str, dict[str, None]](dict)
        for node in outline.steps:
            told = [outline.graph.by_id[e.target] for _, e in outline.exits[node.id] if e.target in outline.folded]
            for need in filter(None, map(outline.need, [node, *told])):
                needs[need][str(outline.numbers[node.id])] = None
        where = f" of **{self._title}**" if self._routine.name else ""
        for need, numbers in needs.items():
            yield f"{'Steps' if len(numbers) > 1 else 'Step'} {listed(list(numbers))}{where}: {need}."

    def _handler(self, handler: Handler) -> str:
        say = self._say
        call = "any call in this procedure" if self._routine.name else "any call"
        test = say.test(handler.when) if handler.when not in ("", ALWAYS) else ""
        if handler.on_error:
            case = f"If {call} fails and no rule covers that" + (f", and {test}" if test else "")
        else:
            case = f"After {call}" + (f", if {test}" if test else "")
        action = f"follow {say.procedure(handler.run)} once, and go on with its last result" if handler.run else ""
        return f"{case}: {action or 'go on all the same'}. {sentence(say.text(handler.description))}".strip()

    def _step(self, node: Node) -> WrittenStep:
        outline, say = self._outline, self._say
        exits = outline.exits[node.id]
        usual = [each for each in exits if not each[1].on_error]
        lone = usual if len(usual) == 1 and is_plain(usual[0][1]) else []
        then = self._ending(node) if not usual else ""
        for _, edge in lone:
            advice = self._advice(edge)
            is_next = outline.numbers.get(edge.target) == outline.numbers[node.id] + 1
            if advice or not (is_next or self._has_finished(node, edge)):
                then = " ".join([f"Then {self._move(edge, node)}.", *advice])
        return WrittenStep(
            number=outline.numbers[node.id],
            node=node.id,
            title=escaped(title(node.name)),
            description=sentence(say.text(node.description)),
            advice=tuple(f"{label}: {sentence(say.text(text))}" for label, text in outline.shared_advice[node.id]),
            commands=tuple(say.work(node)),
            notes=tuple(say.notes(node)),
            rules=tuple(self._rule(node, each) for each in exits if each not in lone),
            then=then,
            edges=tuple(number for number, _ in lone),
        )

    def _rule(self, node: Node, exit: Exit) -> WrittenRule:
        outline, say, (number, edge) = self._outline, self._say, exit
        taken = self._evidence.taken(number) if self._evidence else None
        if edge.target not in outline.folded:
            action = " ".join([f"{self._move(edge, node)}.", *self._advice(edge)])
            return WrittenRule(self._case(edge), action, (number,), None, taken)
        told, onward = outline.graph.by_id[edge.target], outline.exits[edge.target]
        said = [*say.work(told), *say.notes(told)]
        lead = say.text(told.description) or ("" if said else escaped(title(told.name)))
        for _, each in onward:
            if each.on_error:
                said.append(f"If {_work_of(told)} fails, {self._move(each, node)} instead.")
            elif not self._has_finished(told, each):
                said.append(f"Then {self._move(each, node)}.")
        if all(each.on_error for _, each in onward):
            said.append(self._ending(told))
        action = " ".join(filter(None, [sentence(lead), *said, *self._advice(edge)]))
        return WrittenRule(self._case(edge), action, (number, *(each for each, _ in onward)), told.id, taken)

    def _case(self, edge: Edge) -> str:
        source = self._outline.graph.by_id[edge.source]
        tests = [f"{_work_of(source)} fails"] if edge.on_error else []
        if edge.when not in ("", ALWAYS):
            tests.append(self._say.test(edge.when))
        # A condition in words may be a clause, a phrase or the answer to the step's question, so it is not reworded.
        judged = self._say.text(edge.condition).rstrip(".:")
        if tests:
            return f"If {', and '.join(tests)}" + (f" ({judged})" if judged else "")
        if judged or self._outline.is_open_choice(edge):
            return judged or "If you see fit"
        last = [each for _, each in self._outline.exits[edge.source] if not each.on_error][-1]
        return "Unless a later rule applies" if last.condition and not edge.when else "Otherwise"

    def _advice(self, edge: Edge) -> list[str]:
        shared = self._outline.shared_advice[edge.target]
        return [
            f"{kind}: {sentence(self._say.text(text))}" for kind, text in advice_on(edge) if (kind, text) not in shared
        ]

    def _move(self, edge: Edge, step: Node) -> str:
        numbers = self._outline.numbers
        if edge.target not in numbers:
            return "this procedure is done" if self._routine.name else "finish"
        if edge.target == step.id:
            return f"repeat step {numbers[step.id]}"
        verb = "go to" if numbers[edge.target] > numbers[step.id] else "go back to"
        return f"{verb} step {numbers[edge.target]} ({escaped(title(self._outline.graph.by_id[edge.target].name))})"

    def _has_finished(self, node: Node, edge: Edge) -> bool:
        return node.tool == FINISH and edge.target not in self._outline.numbers

    def _ending(self, node: Node) -> str:
        if node.id not in self._routine.ends:
            return "No way on is laid down: stop and say so."
        return "Then this procedure is done." if self._routine.name else "That is the end."


def _work_of(node: Node) -> str:
    return "that procedure" if node.run else "the call"
