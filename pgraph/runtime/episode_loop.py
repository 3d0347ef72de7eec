"""The episode loop. Every method and mode runs through it."""

import time
from dataclasses import replace

from pgraph.core.episode import Agent, Episode, Situation, Step
from pgraph.core.stages import enter, leave
from pgraph.core.world import World
from pgraph.runtime.limits import OverLimit
from pgraph.runtime.outages import blamed
from pgraph.runtime.tools.gateway import ToolGateway
from pgraph.runtime.user_code import call


async def run_episode(agent: Agent, situation: Situation, world: World, tools: ToolGateway, max_steps: int) -> None:
    """Fills in the situation's episode. The agent decides; the gateway rules on risk, acts and verifies."""
    episode, specs = situation.episode, situation.tools
    with blamed(f"The world failed to start on task {episode.task_id!r}"):
        episode.input = await call(world.start, None)
    try:
        await tools.observe(episode)
        ledger = episode.recount()
        while episode.status == "running":
            started = time.perf_counter()
            if world.offered is not None:
                situation = replace(situation, tools={name: specs[name] for name in world.offered})
            enter("reason")
            step = await agent.decide(situation)
            step.shown, step.asked = situation.oversight.take_notes()
            if step.tool and not step.error:
                leave("tools are needed")
                await tools.execute(step)
            step.seconds += time.perf_counter() - started
            episode.steps.append(step)
            step.record_in(ledger)
            _conclude(episode, step, world, max_steps)
    except OverLimit as limit:
        episode.status, episode.cause = "over_budget", str(limit)
    leave("finished" if episode.status == "done" else "failed or over a limit")
    await tools.end(episode)
    enter("conclude")


def _conclude(episode: Episode, step: Step, world: World, max_steps: int) -> None:
    if step.ends and step.ends != "done":
        episode.status, episode.cause = step.ends, step.text
    elif step.is_last or world.over:
        episode.status, episode.answer = "done", step.answer
    elif len(episode.steps) >= max_steps:
        episode.status, episode.cause = "step_limit", f"The episode reached its limit of {max_steps} steps."
