"""`machine`: the stages and moves that the episode loop makes, in dry runs with some tools and settings."""

from collections import defaultdict
from itertools import pairwise
from typing import get_args

from pydantic import BaseModel

from pgraph.commands.run.dry_runs import Shape, dry_runs
from pgraph.commands.run.settings import RunSettings, RunSetup
from pgraph.core.stages import Stage
from pgraph.core.tools.tool import FINISH
from pgraph.envs.tool_files import ToolSource


class Machine(BaseModel):
    stages: dict[str, str]
    """The active ones in order, each with what needs it."""
    moves: list[tuple[str, str, str]]
    """Source, target and label."""

    def text(self) -> str:
        lines = []
        for stage, cause in self.stages.items():
            lines.append(f"{stage}  ({cause})" if cause else stage)
            lines += [f"    -> {to}{label and f': {label}'}" for source, to, label in self.moves if source == stage]
        return "\n".join(lines)

    def mermaid(self) -> str:
        moves = [("[*]", next(iter(self.stages)), ""), *self.moves, ("conclude", "[*]", "")]
        return "\n".join(["stateDiagram-v2", *(f"    {a} --> {b}{label and f': {label}'}" for a, b, label in moves)])


async def machine_of(settings: RunSettings, tools: ToolSource) -> Machine:
    setup = RunSetup.of(settings, tools)
    alike = defaultdict(list)
    for name, tool in setup.tools.items():
        if name != FINISH:
            alike[Shape.of(tool)].append(name)
    shapes = {f"tool{number}": shape for number, shape in enumerate(alike)}

    causes: defaultdict[Stage, dict[str, None]] = defaultdict(dict)
    moves: defaultdict[tuple[Stage, Stage], dict[str, None]] = defaultdict(dict)
    async for visits in dry_runs(settings, shapes, bool(setup.workflows)):
        for visit in visits:
            causes[visit.stage] |= dict.fromkeys(alike[shapes[visit.cause]] if visit.cause in shapes else [visit.cause])
        for one, other in pairwise(visits):
            if one.stage != other.stage or one.outcome:
                moves[one.stage, other.stage][one.outcome] = None

    order = get_args(Stage)
    pairs = sorted(moves, key=lambda pair: (order.index(pair[0]), order.index(pair[1])))
    return Machine(
        stages={stage: ", ".join(filter(None, causes[stage])) for stage in order if stage in causes},
        moves=[(*pair, ", or ".join(filter(None, moves[pair]))) for pair in pairs],
    )
