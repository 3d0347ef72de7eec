"""A Python policy as a draft. It is kept in a graph's one parameter, so that it is stored and gated as a graph is."""

import ast

from pgraph.commands.bench.baselines.script import PROMPTS, SCRIPT
from pgraph.commands.bench.baselines.script.agent import MOST_QUESTIONS, ScriptAgent
from pgraph.commands.bench.baselines.script.driver import FILE
from pgraph.core.episode import Agent
from pgraph.errors import InputError
from pgraph.evolution.use import GraphUse
from pgraph.evolution.workbench.notation import Notation
from pgraph.graph.schema import Graph, Parameter

_PARAMETER = "policy"
_EMPTY = "def solve(task, facts, tools):\n    pass\n"


class ScriptNotation(Notation):
    file = FILE
    subject = "a Python policy: the program that a tool-using agent follows on one kind of task"
    has_model = False

    def brief(self, use: GraphUse) -> str:
        return PROMPTS.render("policy", use=use, has_model=self.has_model, most_questions=MOST_QUESTIONS)

    def write(self, graph: Graph) -> str:
        return str(graph.parameters.get(_PARAMETER, _EMPTY))

    def read(self, text: str) -> Graph:
        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        try:
            body = ast.parse(text, self.file).body
        except (SyntaxError, ValueError, RecursionError) as error:
            raise InputError(f"{self.file} is not valid Python: {error}") from None
        if not any(isinstance(each, ast.FunctionDef) and each.name == "solve" for each in body):
            raise InputError(f"{self.file} must have `def solve(task, facts, tools)` at its top level.")
        held = {} if text == _EMPTY else {_PARAMETER: Parameter(value=text, means="A Python policy")}
        return Graph.smallest().replace(parameters=held)

    def warnings(self, graph: Graph) -> list[str]:
        return []

    def needs_rewrite(self, graph: Graph) -> bool:
        return False

    def agent(self, graph: Graph) -> Agent:
        if len(graph.nodes) > len(Graph.smallest().nodes):
            raise InputError(f"{SCRIPT}'s refiner gave a graph, and no Python policy. Is it another run's recording?")
        return ScriptAgent(self.write(graph), self.has_model)


class ScriptWithSolver(ScriptNotation):
    has_model = True
