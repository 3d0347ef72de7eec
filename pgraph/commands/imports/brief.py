"""What the importing model is told."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pgraph.commands.imports import PROMPTS
from pgraph.core.episode import Episode, Step
from pgraph.core.language import language
from pgraph.core.language.style import style
from pgraph.core.text import clip, compact_json
from pgraph.core.tools.summary import describe_tools
from pgraph.core.tools.tool import FINISH, ToolSpec, as_tool, finish
from pgraph.evolution.refiners.llm import overview
from pgraph.formats.written.provenance import tagged

_TASKS_SHOWN = 2
_CALLS_SHOWN = 2
"""For each tool."""
_LONGEST_EXAMPLE = 2000
_ROOM_FOR_CALLS = 40_000
_ROOM_FOR_FACTS = 16_000


@dataclass(frozen=True)
class Brief:
    procedure: str
    tools: Mapping[str, ToolSpec] | None = None
    """None if only the procedure names them."""
    description: str = ""
    """The environment's."""
    episodes: Sequence[Episode] = ()
    """The survey of some training tasks."""
    max_steps: int | None = None
    code_only: bool = False
    observers: Sequence[str] = ()
    """The tools that are called before the first step."""

    def request(self) -> str:
        tools = self.tools or {FINISH: as_tool(finish).spec}
        return PROMPTS.render(
            "prose",
            brief=self,
            procedure=tagged(self.procedure),
            # An environment may hold the procedure too, and it is paid for once.
            description=self.description.replace(self.procedure.strip(), "[the procedure above]").strip(),
            language=language(),
            style=style(),
            tools=describe_tools(tools.values()),
            can_finish=FINISH in tools,
            tasks=[
                (clip(each.input, _LONGEST_EXAMPLE), clip(compact_json(each.given), _LONGEST_EXAMPLE))
                for each in self.episodes[:_TASKS_SHOWN]
            ],
            calls=_example_calls(self.episodes),
            facts=overview.within(overview.facts(self.episodes), _ROOM_FOR_FACTS),
        )

    def repair(self, faults: Sequence[str], trial: Sequence[Episode]) -> str:
        """A trial may have called tools that the survey could not."""
        seen = {step.tool for step in answered(self.episodes)}
        return PROMPTS.render("repair", faults=faults, calls=_example_calls(trial, seen))


def answered(episodes: Sequence[Episode]) -> Iterator[Step]:
    """The calls that returned something."""
    return (step for episode in episodes for step in episode.actions if step.facts)


def _example_calls(episodes: Sequence[Episode], leave_out: Collection[str | None] = ()) -> list[str]:
    """Every tool's first result comes before any tool's second, in case the room runs out."""
    by_tool: defaultdict[str | None, dict[str, Step]] = defaultdict(dict)
    for step in answered(episodes):
        if step.tool not in leave_out:
            by_tool[step.tool].setdefault(step.observation, step)
    results = [list(steps.values()) for steps in by_tool.values()]
    chosen = (steps[rank] for rank in range(_CALLS_SHOWN) for steps in results if rank < len(steps))
    return sorted(overview.within(map(_example, chosen), _ROOM_FOR_CALLS))


def _example(step: Step) -> str:
    result = compact_json(step.facts.get(step.tool or "", step.facts) if len(step.facts) == 1 else step.facts)
    return f"- {clip(step.call, _LONGEST_EXAMPLE // 4)} -> {clip(result, _LONGEST_EXAMPLE)}"
