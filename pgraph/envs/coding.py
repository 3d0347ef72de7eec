"""What the programming benchmarks share: try code, hand in a solution, and pass tests that stay hidden."""

import re
import secrets
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import closing
from typing import ClassVar

from pgraph.core.environment import Environment, TaskSource
from pgraph.core.episode import Episode
from pgraph.core.task import Score
from pgraph.core.tools.tool import Functions
from pgraph.envs.sandbox import Limits, Workspace
from pgraph.envs.workshop import Workshop

DESCRIPTION = (
    "Write the Python function that the task asks for. You can try code with run_python. "
    "Then finish with the solution's whole source, imports included. Hidden tests decide whether it is right."
)
_FENCED = re.compile(r"^([ \t]*)(```+|~~~+)[^`\n]*\n(.*?)^\1?\2", re.DOTALL | re.MULTILINE)
_DEFINED = re.compile(r"^(?:def (\w+)|(\w+) *= *lambda\b)", re.MULTILINE)
# The proof is printed only after the last test, so an exit with status 0 does not pass.
_HARNESS = """\
import os, random
random.seed(0)
report, leave, scope = os.fdopen(os.dup(1), "w"), os._exit, {{}}
try:
    for part in {parts!r}:
        exec(part, scope)
except BaseException as error:
    print("\\n" + type(error).__name__, file=report, flush=True)
else:
    print("\\n" + {proof!r}, file=report, flush=True)
leave(0)
"""


def source_in(answer: str, task: str) -> str:
    """Of an answer in Markdown, the last block that defines a function that the task names, or else is its body."""
    blocks = [_without_indent(block, indent) for indent, _, block in _FENCED.findall(answer)]
    named = set(re.findall(r"(\w+)\s*\(", task))
    for source in [*reversed(blocks), answer]:
        if any(named.intersection(names) for names in _DEFINED.findall(source)):
            return source
    bodies = [block for block in blocks if block.lstrip("\r\n").startswith((" ", "\t"))]
    return (bodies or blocks or [answer])[-1]


def _without_indent(block: str, indent: str) -> str:
    """Only the fence's own, since a function's body must keep the rest."""
    lines = block.splitlines(keepends=True)
    if all(line.startswith(indent) for line in lines if line.strip()):
        return "".join(line.removeprefix(indent) for line in lines)
    return block


class Problem(Workshop):
    test_limits: ClassVar[Limits]

    @abstractmethod
    def program(self, solution: str) -> list[str]:
        """The solution and its tests, as sources to run in order in one namespace."""

    def tools(self) -> Functions:
        return [self.run_python, self.finish]

    def finish(self, answer: str) -> None:
        """Hand in the solution's whole source code."""

    def score(self, episode: Episode) -> Score:
        solution = source_in(episode.answer, self.task.input)
        if not solution.strip():
            return Score(0.0, "No solution was handed in.")
        proof = secrets.token_hex()
        with closing(Workspace(self.name, self.test_limits)) as fresh:
            output, failure = fresh.run(_HARNESS.format(parts=self.program(solution), proof=proof))
        if proof in output:
            return Score(1.0)
        error = re.search(r"\n(\w+Error)\n\Z", output)
        return Score(0.0, f"The hidden tests failed: {failure or (error[1] if error else 'they ended early')}.")


def coding_environment(problem: type[Problem], tasks: TaskSource | Mapping[str, TaskSource]) -> Environment:
    return Environment(
        name=problem.name, description=DESCRIPTION, tasks=tasks, world=problem, simulated=True, max_steps=8
    )
