"""A rough forecast of calls and cost, made with no model call."""

import math
from bisect import bisect_left
from collections.abc import Mapping
from statistics import fmean

from pgraph.commands.bench.baselines.gepa.search import MINIBATCH
from pgraph.commands.bench.baselines.gepa.training import Allowance
from pgraph.commands.bench.plan import RunPlan
from pgraph.core.model import Model, Role, Usage
from pgraph.core.text import compact_json
from pgraph.evolution.protocols import Protocol
from pgraph.evolution.refiners.llm.fitting import CHARACTERS_PER_TOKEN

_STEP_TOKENS = 200
"""What a step adds to the history."""
_REPLY_TOKENS = 100
_LEARNED_TOKENS = 400
_INSTRUCTION_TOKENS = 1000


def estimate(plan: RunPlan, models: Mapping[Role, Model]) -> Usage:
    """Episodes are taken to use half of the step limit, with nothing replayed."""
    experiment, settings = plan.experiment, plan.experiment.settings
    env, splits = experiment.env, experiment.splits
    tasks = getattr(splits, plan.split)
    steps = math.ceil((settings.max_steps or env.max_steps) / 2)
    tools = compact_json([tool.spec.declaration for tool in env.open(tasks[0]).toolbox().values()])
    opening = (len(env.description) + len(tools) + fmean(len(task.input) for task in tasks)) / CHARACTERS_PER_TOKEN
    trajectory = opening + steps * _STEP_TOKENS

    def calls(role: Role, count: float, sent: float, received: int = _REPLY_TOKENS) -> Usage:
        whole, price = math.ceil(count), models[role].price if count else None
        tokens = round(whole * sent), whole * received
        return Usage(whole, *tokens, price.of(*tokens) if price else 0.0)

    def episodes(count: float, guided: float = 0, advice: float = 0) -> Usage:
        history = (opening + trajectory) / 2
        used = calls("solver", count * steps, history + advice) + calls("guide", count * steps * guided, history)
        used += calls("user", count * steps / 2 * ("user" in env.roles), history)
        return used + calls("judge", count * ("judge" in env.roles), trajectory)

    def guide_calls(usual: float) -> float:
        return math.ceil(usual) if Protocol.of(settings).asks_guide_at_every_step else usual

    def proposals(count: float, sent: float) -> Usage:
        return calls("refiner", count, sent, 4 * _LEARNED_TOKENS)

    def evolution(rounds: int) -> Usage:
        _, batch, validation = experiment.schedule
        batch = min(batch, len(splits.train))
        used = episodes(rounds * batch + (rounds + 1) * len(validation), guide_calls(0.5))
        if settings.refiner == "model":
            room = Protocol.of(settings).refiner_room(models["refiner"])
            used += proposals(rounds, min(room, batch * trajectory))
        elif settings.refiner == "mine" and env.simulated:
            used += episodes(batch * settings.detours / 4)
        return used

    def gepa(allowance: Allowance) -> Usage:
        """Half of its proposals are taken to go on to validation."""
        first, later = len(splits.validation), 2 * MINIBATCH + len(splits.validation) / 2
        prompt = min(settings.refiner_tokens, MINIBATCH * trajectory)

        def iterations(count: float) -> Usage:
            return episodes(count * later, advice=_INSTRUCTION_TOKENS) + proposals(count, prompt)

        for_tokens = (allowance.tokens - episodes(first).tokens) / iterations(1).tokens
        wanted = math.ceil(max(0, for_tokens, (allowance.episodes - first) / later))
        return episodes(first) + iterations(min(wanted, plan.settings.learning_calls or math.inf))

    total = calls("judge", len(tasks) * ("judge" in env.roles), opening)
    most_tokens, graph_tokens = plan.settings.training_tokens, 0
    if plan.evolves:
        rounds = range(1, experiment.schedule.rounds + 1)
        within = bisect_left(rounds, most_tokens or math.inf, key=lambda count: evolution(count).tokens)
        training = evolution(min(within + 1, len(rounds)))
        total, graph_tokens = total + training, training.tokens
    if plan.learners:
        total += episodes(plan.training_tasks)
    for each in plan.methods:
        advice = plan.settings.advice_tokens / 2 * each.learns
        if each.searches:
            total += gepa(Allowance.of(experiment, most_tokens, graph_tokens))
            advice = _INSTRUCTION_TOKENS
        lessons = min(each.calls_for_a_task * plan.training_tasks, plan.settings.learning_calls or math.inf)
        total += calls("refiner", lessons, min(settings.refiner_tokens, 2 * trajectory), _LEARNED_TOKENS)
        asks = guide_calls(each.guide_calls)
        total += episodes(len(tasks) * plan.settings.repeats, asks, advice)
    return total
