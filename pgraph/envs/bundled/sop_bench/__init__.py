"""SOP-Bench: decide an industrial case by a written procedure, with its tools. `--data` picks the domain."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from pgraph.core.environment import Environment
from pgraph.core.task import Task
from pgraph.core.text import compact_json
from pgraph.core.tools.tool import Functions
from pgraph.envs.bundled.sop_bench.answers import finish_tool, form_of_answer, score
from pgraph.envs.bundled.sop_bench.domain import Domain, read_domain, version_of
from pgraph.envs.bundled.sop_bench.source import find_domain, missing, set_up
from pgraph.envs.bundled.sop_bench.tools import fresh_tools
from pgraph.envs.loader import Wanted

__all__ = ["environment", "missing", "set_up"]


def _description(domain: Domain) -> str:
    """The form of the answer comes first, so that it survives where a description is clipped."""
    return (
        "Follow the standard operating procedure below on the given case, using the tools. "
        f"{form_of_answer(domain.outputs)}\n\n<sop>\n{domain.sop}\n</sop>"
    )


def _tasks(domain: Domain) -> list[Task]:
    tasks = []
    for number, (row, answer) in enumerate(zip(domain.rows, domain.answers, strict=True), 1):
        facts = {name: row[name] for name in domain.inputs}
        lines = [f"{name}: {value if isinstance(value, str) else compact_json(value)}" for name, value in facts.items()]
        expected = answer if len(answer) > 1 else answer[domain.outputs[0]]
        tasks.append(Task(id=f"row-{number}", input="\n".join(lines), facts=facts, answer=expected))
    return tasks


def _identifying(domain: Domain) -> list[str]:
    """The input columns in which most rows have a text of their own. A number may well be a threshold."""
    texts = {name: {row[name] for row in domain.rows if isinstance(row[name], str)} for name in domain.inputs}
    return [name for name, different in texts.items() if len(different) > len(domain.rows) / 2]


def _distinctive(columns: Collection[str], task: Task) -> list[str]:
    return [task.id, *(task.facts[name] for name in columns if isinstance(task.facts[name], str))]


def _tools(folder: Path, version: str, task: Task) -> Functions:
    domain = read_domain(folder, version)
    return [*fresh_tools(domain.manager, domain.specs), finish_tool(domain.outputs)]


def environment(wanted: Wanted) -> Environment:
    folder = find_domain(wanted.data)
    version = version_of(folder)
    domain = read_domain(folder, version)
    tasks = _tasks(domain)
    count = len({task.input for task in tasks})  # of a task's copies only one is used
    test, validation = max(1, round(0.4 * count)), max(1, round(0.2 * count))
    return Environment(
        name="sop-bench",
        description=_description(domain),
        tasks=tasks,
        tools=partial(_tools, folder, version),
        score=partial(score, domain.outputs),
        simulated=True,
        thread_safe=False,  # the benchmark's tools promise nothing
        distinctive=partial(_distinctive, _identifying(domain)),
        max_steps=max(20, 2 * len(domain.specs)),
        split=(max(1, count - test - validation), validation, test),
    )
