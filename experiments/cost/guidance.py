"""What guidance adds to ReAct's tokens: python -m experiments.cost.guidance [--tau-bench FOLDER]

Recorded episodes are walked again under each adviser, so the steps are the same and no model is called.
"""

import asyncio
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import click

from experiments.cost.models import SimulatedSolver
from experiments.cost.procedures import PROCEDURES, Procedure, Rule
from experiments.cost.proposer import SimulatedProposer
from pgraph import Edge, Episode, Graph, Node, Reply, Request, load_graph
from pgraph.agents.advice import Adviser
from pgraph.agents.guidance import PaperAdviser, ResolvedAdviser
from pgraph.agents.solver import Solver
from pgraph.core.episode import Situation
from pgraph.core.model import Message
from pgraph.core.text import compact_json
from pgraph.core.tools.tool import FINISH, RESPOND, ToolSpec
from pgraph.graph.schema import END, START
from pgraph.models.library import litellm

AIRLINE = Path(__file__).with_name("airline.yaml")
GUIDE_REPLY = (
    "Next step: call the tool that the procedure names for this case. Use the details that the last result gave, and "
    "check them against the request first. Do not repeat a step that has already worked."
)
KNOWN_AT_FIRST = {"user_id": "", "cabin": ""}
"""So that the airline graph can ask by `when` whether something has been looked up yet."""


@dataclass(frozen=True)
class Recording:
    description: str
    tools: Mapping[str, ToolSpec]
    opening: str
    turns: Sequence[tuple[Message, str]]
    """What the agent said, and what came back."""
    facts: Mapping[str, Any]


@cache
def _count(text: str) -> int:
    return len(litellm.encode(model="gpt-4o", text=text))


def tokens(messages: Sequence[Message], tools: Sequence[ToolSpec] = ()) -> int:
    calls = [call["function"] for each in messages for call in each.get("tool_calls") or ()]
    texts = [
        *(each["content"] or "" for each in messages),
        *map(compact_json, [*calls, *(t.declaration for t in tools)]),
    ]
    return sum(map(_count, texts)) + 4 * len(messages)


async def walk(recording: Recording, adviser: Adviser) -> tuple[int, int]:
    """Tokens in and out of the solver and the guide, and the guide's calls."""
    episode, spent, guided = Episode("", recording.opening, facts=dict(recording.facts)), 0, 0

    async def ask(role: str, request: Request) -> Reply:
        nonlocal spent, guided
        message = recording.turns[len(episode.steps)][0] if role == "solver" else {"content": GUIDE_REPLY}
        spent += tokens([*request.messages, message], request.tools)
        guided += role == "guide"
        return Reply(message)

    for _, observation in recording.turns:
        step = await Solver(adviser).decide(Situation(recording.description, recording.tools, episode, ask))
        step.observation, step.facts = observation, {step.tool: observation}
        with suppress(ValueError, TypeError):
            step.facts |= {**json.loads(observation)}
        episode.steps.append(step)
        episode.facts |= step.facts
    return spent, guided


def simulated(procedure: Procedure) -> tuple[list[Recording], Graph]:
    """The right path through 50 tasks, and the whole policy as the simulated proposer would write it."""
    env, solver = procedure.environment((50, 0, 0), 0), SimulatedSolver(procedure, 0)
    recordings, rules = [], set[Rule]()
    for task in env.tasks:
        rules.update(due := procedure.due(task))
        turns = [(solver.calling(r.tool), compact_json(procedure.output(task, r.tool) or "Done.")) for r in due]
        recordings.append(Recording(env.description, procedure.specs, task.input, turns, {}))
    writer = SimulatedProposer(procedure, 0)
    edges = [Edge(**writer.edge(rule, True)) for rule in sorted(rules, key=lambda rule: (not rule.fact, rule))]
    nodes = [Node(id=name) for name in (START, *procedure.tools, END) if name != FINISH]
    return recordings, Graph(nodes=tuple(nodes), edges=tuple(edges))


def airline(folder: Path) -> Iterator[Recording]:
    declared = [each["function"] for each in json.loads((folder / "airline_tools.json").read_bytes())]
    tools = {each["name"]: ToolSpec(**each, check=dict) for each in declared}
    tools[RESPOND] = ToolSpec(RESPOND, "Say something to the customer.", {}, dict)
    for run in json.loads((folder / "gpt-4o-airline.json").read_bytes()):
        system, opening, *rest = run["traj"]
        turns = [(said, heard["content"]) for said, heard in zip(rest[::2], rest[1::2], strict=False)]
        yield Recording(system["content"], tools, opening["content"], turns, KNOWN_AT_FIRST)


def row(name: str, recordings: Sequence[Recording], graph: Graph) -> str:
    prose = graph.replace(edges=tuple(edge.model_copy(update={"when": ""}) for edge in graph.edges))
    steps, totals = sum(len(each.turns) for each in recordings), []
    for adviser in (Adviser(), ResolvedAdviser(graph), ResolvedAdviser(prose), PaperAdviser(prose)):
        totals.append(
            [sum(part) for part in zip(*(asyncio.run(walk(each, adviser)) for each in recordings), strict=True)]
        )
    react = totals[0][0]
    cells = [f"{spent / react - 1:+.1%} ({guided / steps:.0%})" for spent, guided in totals[1:]]
    return f"| {' | '.join([name, str(steps), str(round(react / steps)), *cells])} |"


@click.command(help=__doc__)
@click.option("--tau-bench", type=Path, help="A folder with gpt-4o-airline.json and airline_tools.json.")
def main(tau_bench: Path | None) -> None:
    click.echo("In brackets, the share of steps with a guide call.")
    click.echo("| Episodes | Steps | ReAct's tokens a step | With `when` | Prose only | Paper |")
    for procedure in PROCEDURES.values():
        if not procedure.rewords_start:
            click.echo(row(procedure.name, *simulated(procedure)))
    if tau_bench:
        click.echo(row("GPT-4o airline", list(airline(tau_bench)), load_graph(AIRLINE)))


if __name__ == "__main__":
    main()
