"""The parts of a graph as sentences in Markdown. Code shows only where it is asked for, or has no words."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from pgraph.formats.written.markup import code, escaped, one_line, sentence
from pgraph.formats.written.outline import title
from pgraph.graph.actions import inputs_given, parse_action
from pgraph.graph.expressions import Expression, expression
from pgraph.graph.places import expressions, reads
from pgraph.graph.readability.meanings import unstated
from pgraph.graph.readability.phrases import Phrases, listed, literal, spaced
from pgraph.graph.schema import QUOTED, Graph, Node, NodeQuestion

_LONGEST_MEANING_IN_PLACE = 200
_LONGEST_TABLE_IN_PLACE = 150
_ANSWERS = {"boolean": "yes or no", "number": "a number"}


class Sentences(Phrases):
    def __init__(self, graph: Graph, with_code: bool = False) -> None:
        super().__init__(graph)
        self._with_code = with_code
        self._tables = {n: spaced(n) for n, each in graph.parameters.items() if isinstance(each.value, list | dict)}

    def defined(self, words: str) -> str:
        return f"*{escaped(words)}*"

    def exact(self, name: str) -> str:
        return code(name)

    def quoted(self, text: str) -> str:
        """As code if Markdown would need escapes in it, which whoever reads the source would take for its own."""
        as_json = json.dumps(text, ensure_ascii=False)
        return as_json if escaped(as_json) == as_json else code(as_json if as_json.isprintable() else json.dumps(text))

    def text(self, written: str, /, **arguments: str) -> str:
        return escaped(self.graph.fill(written, **self._tables | arguments))

    def test(self, when: str) -> str:
        source = expression(when)
        if meaning := self._meaning_in_place(source):
            return re.sub(r"(?i)\A(whether|true (if|when)) ", "", meaning)
        return self._beside_code(self.condition(source), source) or f"{_code(source)} is true"

    def noun(self, source: Expression) -> str:
        return self._meaning_in_place(source) or self._beside_code(self.value(source), source) or _code(source)

    def work(self, node: Node) -> Iterator[str]:
        """What is asked, called or followed, as commands."""
        yield from (self._question(name, question) for name, question in node.ask.items())
        if node.tool:
            arguments = parse_action(node.action).arguments if node.action else []
            yield f"Call {code(node.tool)}{self._given([(name and code(name), each) for name, each in arguments])}."
        if node.run:
            yield f"Follow {self.procedure(node.run)}."

    def procedure(self, run: str) -> str:
        name = parse_action(run).tool
        given = inputs_given(run, self.graph.procedures[name].inputs)
        return f"**{escaped(title(name))}**{self._given([(self.name(each), given[each]) for each in given])}"

    def notes(self, node: Node) -> Iterator[str]:
        """What the node's `set` and postcondition do, as commands. Fixed values that are alike share a sentence."""
        for kind, alike in groupby(node.set.items(), lambda pair: _kind_of_fixed(pair[1]) or pair):
            facts = {name: expression(text) for name, text in alike}
            if kind == "flag":
                said = [self.statement(name, literal(source.tree)) for name, source in facts.items()]
                yield f"Note that {listed(said)}."
                continue
            name, source = next(iter(facts.items()))
            if len(facts) > 1:
                yield f"Note each of {listed(list(map(self.name, facts)))} as {self.noun(source)}."
            else:
                yield sentence(_capital(self._beside_code(self._note(name, source), source)))
        if node.postcondition and literal(expression(node.postcondition).tree) is not True:
            yield f"Check that {self.test(node.postcondition)}."

    def parameter(self, name: str) -> tuple[str, tuple[str, ...]]:
        """Its line, and the rows of a table that is too long for that."""
        parameter = self.graph.parameters[name]
        value, means = parameter.value, sentence(_capital(self.text(parameter.means)))
        said = self.constant(value)
        if isinstance(value, dict) and len(said) > _LONGEST_TABLE_IN_PLACE:
            if any(isinstance(each, list | dict) or len(str(each)) > 30 for each in value.values()):
                return means, tuple(f"{self.constant(key)}: {self.constant(each)}" for key, each in value.items())
            return means, (said,)
        return f"{said}. {means}".strip(), ()

    def term(self, name: str) -> str:
        """Its meaning, and whatever of its formula that leaves out."""
        term = self.graph.terms[name]
        source = expression(term.formula)
        means = self.text(term.means, **{each: spaced(each) for each in term.of}).rstrip(".")
        formula = self.value(source, term.of)
        if not means:
            return self._beside_code(formula, source) or _code(source)
        read = reads(self.graph, source, through_terms=False, of=term.of)
        said = f"{spaced(term.means)} {' '.join(each for _, each in QUOTED.findall(term.means))}".casefold()
        names = sorted({*read.facts, *read.parameters, *read.terms})
        unnamed = [each for each in names if not re.search(rf"\b{re.escape(_mention(each))}s?\b", spaced(said))]
        if self.is_plain(source) and (unnamed or unstated(source.tree, term.means)):
            means += f" (that is, {formula.removeprefix('whether ')})"
        elif unnamed:
            means += f" (from {listed(list(map(self.name, unnamed)))})"
        return self._beside_code(means, source)

    @cached_property
    def said_in_place(self) -> frozenset[str]:
        """The terms that need no entry: each is used once, as a whole value or condition, and has a short meaning."""
        sites = list(expressions(self.graph))
        uses = Counter(name for site in sites for name in site.expression.names)
        whole = {site.expression.text for site in sites if site.role in ("condition", "value")}
        return frozenset(
            name
            for name, term in self.graph.terms.items()
            if uses[name] == 1 and name in whole and 0 < len(term.means) <= _LONGEST_MEANING_IN_PLACE
            if not re.search(r"[.:;] ", term.means)
        )

    def _meaning_in_place(self, source: Expression) -> str:
        if source.text not in self.said_in_place:
            return ""
        return re.sub(r"\A(The|An?|Whether|True)\b", lambda word: word[0].lower(), self.term(source.text))

    def _beside_code(self, words: str, source: Expression) -> str:
        is_wanted = words and self._with_code and literal(source.tree) is ... and _code(source) not in words
        return f"{words} (in code: {_code(source)})" if is_wanted and source.text not in self.said_in_place else words

    def _given(self, arguments: list[tuple[str | None, Expression]]) -> str:
        values = [(name, self.noun(source)) for name, source in arguments]
        if all(len(value) < 60 and not re.search(r",| and | as ", value) for _, value in values):
            said = [value if name in (None, value) else f"{value} as {name}" for name, value in values]
            return f" with {listed(said)}" if said else ""
        return f", giving {'; '.join(f'as {name} {value}' if name else value for name, value in values)}"

    def _question(self, name: str, question: NodeQuestion) -> str:
        form = listed(list(map(self.quoted, question.choices)), "or") or _ANSWERS.get(question.type or "", "")
        answer = f"the answer ({form})" if form else "the answer"
        return f'Ask a person "{self.text(question.question)}", and note {answer} as {self.name(name)}.'

    def _note(self, name: str, source: Expression) -> str:
        if source.text not in self.said_in_place and self.value(source):
            match source.tree:
                case ast.IfExp(test, value, ast.Name(kept)) if kept == name:
                    return f"if {self.condition(test)}, {self._update(name, value)}"
                case ast.IfExp(test, ast.Name(kept), value) if kept == name:
                    return f"unless {self.condition(test)}, {self._update(name, value)}"
            return self._update(name, source.tree)
        said = self.noun(source)
        if source.text in self.said_in_place and self.is_test(source.tree):
            said = f"whether {self.test(source.text)}"
        return f"note {self.name(name)}: {said}"

    def _update(self, name: str, value: ast.expr) -> str:
        fact = self.name(name)
        match value:
            case ast.Constant(bool(is_true)):
                return f"note that {self.statement(name, is_true)}"
            case ast.Name(kept) if kept == name:
                return f"keep {code(name)} as {fact}"
            case ast.BinOp(ast.Name(kept), ast.Add(), ast.List([item])) if kept == name:
                return f"add {self.value(item)} to the end of {fact}"
            case ast.BinOp(ast.Name(kept), ast.Add(), amount) if kept == name and not isinstance(amount, ast.List):
                return f"add {self.value(amount)} to {fact}"
            case ast.Subscript(ast.Name(kept), ast.Slice(ast.Constant(1), None, None)) if kept == name:
                return f"drop the first of {fact}"
        return f"note {fact}: {self.value(value)}"


def _mention(name: str) -> str:
    return {"task": "request"}.get(name, spaced(name.replace(".", " ")).casefold().removesuffix("s"))


def _kind_of_fixed(text: str) -> str:
    value = literal(expression(text).tree)
    return "" if value is ... else "flag" if isinstance(value, bool) else repr(value)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _code(source: Expression) -> str:
    """A line break between quotes may mean itself, and is then written as an escape."""
    return code(source.text if source.text == one_line(source.text) else ast.unparse(source.tree))
