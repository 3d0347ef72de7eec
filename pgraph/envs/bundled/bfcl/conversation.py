"""One conversation. After each turn, the benchmark's checkers compare it with the expected calls."""

from functools import partial
from pathlib import Path

from pgraph.core.episode import Episode
from pgraph.core.model import Ask
from pgraph.core.task import Score, Task
from pgraph.core.tools.tool import RESPOND, Functions, Tool
from pgraph.core.world import World
from pgraph.envs.bundled.bfcl.simulators import CHECKERS, Simulators, parse_call, specs
from pgraph.envs.bundled.bfcl.wheel import module


class BfclConversation(World):
    def __init__(self, wheel: Path, task: Task, ask: Ask) -> None:
        super().__init__(task, ask)
        self._wheel = wheel
        self._turn = 0
        self._results: list[str] = []
        self._has_acted = False
        self._fault = ""

    def tools(self) -> Functions:
        """Those of every service, so that one graph suits any sample of tasks. `offered` has this task's."""
        every = (spec for service in specs(self._wheel).values() for spec in service)
        return [*(Tool(spec, partial(self._call, spec.name)) for spec in every), self.respond]

    async def start(self) -> str:
        data = self.task.data
        self._actual, self._expected = (Simulators(self._wheel, data["states"], data["long"]) for _ in range(2))
        return self._begin_turn()

    def respond(self, message: str) -> str:
        """End your turn with a message to the user, and get their next one."""
        if not self._fault and (fault := self._check_turn()):
            self._fault = f"{fault} Expected calls: {'; '.join(self.task.answer[self._turn])}."
        self._turn += 1
        self.over = self._turn == len(self.task.data["turns"])
        return "The user has left." if self.over else self._begin_turn()

    def score(self, episode: Episode) -> Score:
        fault = self._fault or ("" if self.over else "The conversation did not reach its end.")
        return Score(float(not fault), fault)

    def _begin_turn(self) -> str:
        data = self.task.data
        withheld = {name for turn, names in data["withheld"].items() if int(turn) > self._turn for name in names}
        names = (spec.name for service in data["states"] for spec in specs(self._wheel)[service])
        self.offered = [*(name for name in names if name not in withheld), RESPOND]
        self._has_acted = False
        return str(data["turns"][self._turn])

    def _call(self, name: str, /, **arguments: object) -> str:
        self._has_acted = True
        self._results.append(self._actual.call(name, **arguments))
        return self._results[-1]

    def _check_turn(self) -> str:
        """What is wrong, if anything. A turn with no expected call is not checked, as in the benchmark."""
        calls = map(parse_call, self.task.answer[self._turn])
        expected = [self._expected.call(name, *positional, **named) for name, positional, named in calls]
        checkers, turn = module(self._wheel, CHECKERS), f"turn {self._turn + 1}"
        if not expected:
            return ""
        if not self._has_acted:
            return f"No tool was called in {turn}."
        if not checkers.state_checker(self._actual.services, self._expected.services)["valid"]:
            return f"After {turn}, the services were not in the expected state."
        if not checkers.response_checker(self._results, expected, self._turn)["valid"]:
            return f"A call that {turn} needed was not made, or had other arguments."
        return ""
