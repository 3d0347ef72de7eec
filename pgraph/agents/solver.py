"""The ReAct solver. Methods differ only in the adviser that it is given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from pgraph.agents.advice import Advice, Adviser, advice_from
from pgraph.agents.forms import calls_of, form_for, step_of
from pgraph.agents.history import LONGEST_RESULT, SHORTENINGS, History, turns
from pgraph.agents.tracker import Tracker
from pgraph.core.episode import Situation, Step
from pgraph.core.model import FAULTS, Model, Reply, Request, Role
from pgraph.core.profile import Profile
from pgraph.core.tools.tool import FINISH, RESPOND
from pgraph.graph.schema import Graph


@dataclass(frozen=True)
class Solver:
    adviser: Adviser
    profile: Profile = field(default_factory=Profile)

    @classmethod
    def of(cls, model: Model, adviser: Adviser) -> "Solver":
        return cls(adviser, model.profile)

    @property
    def key(self) -> str:
        return self.adviser.key

    async def decide(self, situation: Situation) -> Step:
        steps = situation.episode.steps
        turn = _latest_turn(steps)
        automatic = self._automatic(situation)
        queued = None if automatic else self._queued(situation, turn)
        step = automatic or queued or await self._ask(situation)
        if steps:
            step.shortening = max(step.shortening, steps[-1].shortening)
            if len(steps[-1].observation) > LONGEST_RESULT:
                step.troubles.append("tool results too long to send whole")
        self.adviser.vet(situation, step)
        if queued and not step.error and (cause := _too_early(step, turn, situation, self._graph)):
            step.error, step.observation = "reply", f"Error: Not run, since {cause}. Call it again if it is needed."
        return step

    @property
    def _graph(self) -> Graph | None:
        return getattr(self.adviser, "graph", None)

    def _queued(self, situation: Situation, turn: Sequence[Step]) -> Step | None:
        """The next call of the latest reply. As a step of its own, it meets every guard and limit."""
        if not turn or len(turn) >= len(calls_of(turn[0])):
            return None
        step = step_of(calls_of(turn[0])[len(turn)])
        if graph := self._graph:
            tracker = Tracker.of(graph, situation)
            step.node, step.missed = tracker.node, tracker.missed
        return step

    def _automatic(self, situation: Situation) -> Step | None:
        if step := self.adviser.automatic(situation):
            step.message = form_for(self.profile).message_for(step, len(situation.episode.steps))
        return step

    async def _ask(self, situation: Situation) -> Step:
        advice, guided = await self._advice(situation)
        if guided.ending in ("complete", "cut_off"):
            step = await self._reply_to(situation, advice.text)
        else:
            step = _ended_by(guided, "guide")
        if guided.ending == "cut_off":
            step.troubles.append("guide replies that were cut off")
        step.advice, step.node, step.missed = advice
        return step

    async def _advice(self, situation: Situation) -> tuple[Advice, Reply]:
        """With the guide's last reply, which is an empty one if no guide was asked."""
        replies = [Reply({})]

        async def ask(role: Role, request: Request) -> Reply:
            replies.append(await situation.ask(role, request))
            return replies[-1]

        advice = await advice_from(self.adviser, replace(situation, ask=ask))
        return advice, replies[-1]

    async def _reply_to(self, situation: Situation, advice: str) -> Step:
        steps, history = situation.episode.steps, History(self.profile, self.adviser.briefing)
        for shortening in range(steps[-1].shortening if steps else 0, len(SHORTENINGS)):
            reply = await situation.ask("solver", history.request(situation, advice, shortening))
            if reply.ending != "overflow" or not steps:
                break
        if reply.ending in ("complete", "cut_off"):
            step = form_for(self.profile).read(reply, len(steps))
        else:
            step = _ended_by(reply, "solver")
        step = with_finish_last(step)
        if step.text and not (step.tool or step.ends) and FINISH not in situation.tools and RESPOND in situation.tools:
            step.tool, step.arguments, step.text = RESPOND, {"message": step.text}, ""
        if reply.ending == "cut_off" and step.error:
            step.troubles.append("solver replies that were cut off")
        step.shortening = shortening
        return step


def unmade_calls(steps: Sequence[Step]) -> Iterator[str]:
    """Those that a solver sent in advance, and that were held back or never reached."""
    for turn in turns(steps):
        yield from (step.call for step in turn[1:] if step.error == "reply" and not step.failure)
        yield from (step_of(call).call for call in calls_of(turn[0])[len(turn) :])


def _latest_turn(steps: Sequence[Step]) -> Sequence[Step]:
    start = next(
        (index for index in reversed(range(len(steps))) if steps[index].message or steps[index].auto), len(steps)
    )
    return steps[start:]


def _too_early(step: Step, turn: Sequence[Step], situation: Situation, graph: Graph | None) -> str:
    """Why a call that was sent before the results of its turn cannot stand. A read always can."""
    spec = situation.tools.get(step.tool or "")
    if not spec or (spec.only_reads and step.tool != FINISH):
        return ""
    if any(earlier.error for earlier in turn):
        return "an earlier call of this reply failed"
    if graph and step.tool != FINISH and any(node.auto for node in graph.nodes_for(spec.name)):
        return "the procedure makes this call itself when it is due"
    return step.ruled_out.rstrip(".")


def with_finish_last(step: Step, finish: str | None = FINISH) -> Step:
    """Or the episode would end before the other calls of the reply."""
    calls = calls_of(step)
    ordered = sorted(calls, key=lambda call: call["function"]["name"] == finish)
    if ordered == calls or not step.message:
        return step
    return replace(step_of(ordered[0]), text=step.text, message={**step.message, "tool_calls": ordered})


def _ended_by(reply: Reply, role: Role) -> Step:
    """Asking again would meet the same, so the episode ends and the run goes on."""
    cause = f"The {role} model met {reply.fault.rstrip('.')}."
    return Step(ends="failed", text=cause, observation=cause, troubles=[f"episodes ended by {FAULTS[reply.ending]}"])
