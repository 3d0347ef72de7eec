"""A rough forecast of what an ablation will pay for, made with no model call and no tool call."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from pgraph.commands.ablate.subject import Subject
from pgraph.commands.ablate.trials import PROBED
from pgraph.core.episode import Episode, Step
from pgraph.core.model import Model, Role, Usage, estimated_tokens
from pgraph.core.text import compact_json
from pgraph.display.inspection.traffic import moves_of
from pgraph.results.ablate import Forecast
from pgraph.runtime.llm.no_model import NoModel
from pgraph.runtime.mode import mode_named
from pgraph.store.database import read_database
from pgraph.store.records import Records
from pgraph.training.modes import Agents

_HISTORY_TOKENS, _REPLY_TOKENS = 600, 100


def forecast(subject: Subject, models: Mapping[Role, Model]) -> Forecast:
    """It leaves out pruning, and all but the first episodes that are drawn again."""
    env, settings = subject.experiment.env, subject.experiment.settings
    count, edges = len(subject.tasks), len(subject.graph.all_edges)
    episodes = _stored_episodes(subject, models)
    asked = sum(_paid(subject, episode.steps) for episode in episodes)
    spent = sum((used for episode in episodes for used in episode.usage.values()), Usage())
    step_cost, per = (spent, asked) if asked else (_usual_step(subject, models), 1)
    if episodes:
        steps = min(PROBED, count) * asked / count + sum(_steps_asked_again(subject, each) for each in episodes)
    else:
        # Unless no reply can be replayed, an edge is taken to change half of the steps.
        episodes_paid = count + min(PROBED, count) + count * edges * (0.5 if env.attachment.asks_model else 1)
        steps = episodes_paid * math.ceil((settings.max_steps or env.max_steps) / 2)
    times = steps / per
    is_priced = env.attachment.asks_model and all(model.price for model in models.values())
    return Forecast(
        calls=math.ceil(step_cost.calls * times),
        tokens=round(step_cost.tokens * times),
        usd=step_cost.usd * times if is_priced else None,
        from_episodes=bool(episodes),
    )


def _stored_episodes(subject: Subject, models: Mapping[Role, Model]) -> list[Episode]:
    """The run's, if it has one of this graph for every validation task."""
    if not subject.run:
        return []
    experiment = subject.experiment
    agent = Agents(experiment.settings, models["solver"], experiment.env.workflows, models=models).of(subject.graph)
    with read_database(subject.run) as db:
        found = [Records(db).episode(task.id, subject.repeat, agent.key) for task in subject.tasks]
    return list(filter(None, found)) if all(found) else []


def _steps_asked_again(subject: Subject, episode: Episode) -> int:
    """Over all edges. Advice looks a step ahead, so an edge counts from the step before it is first offered."""
    graph, experiment = subject.graph, subject.experiment
    mode = mode_named(experiment.settings.mode)
    replays = experiment.env.attachment.asks_model and (mode.binds or mode.advises_steps)
    if experiment.settings.adviser or not replays:
        return len(graph.all_edges) * _paid(subject, episode.steps)
    moves = moves_of(graph, episode, experiment.settings.mode)
    first_offers = {edge: index for index, move in reversed(list(enumerate(moves))) for edge in move.offered}
    total = 0
    for index in first_offers.values():
        total += _paid(subject, episode.steps[max(0, index - 1) :])
        if mode.advises_steps and episode.steps[index].auto:
            total += 1
    return total


def _paid(subject: Subject, steps: Sequence[Step]) -> int:
    """A judge or a simulated user is paid for automatic steps too."""
    return len(steps) if subject.experiment.env.roles else sum(not step.auto for step in steps)


def _usual_step(subject: Subject, models: Mapping[Role, Model]) -> Usage:
    experiment = subject.experiment
    asked = [models[role] for role in ("solver", *experiment.env.roles) if not isinstance(models[role], NoModel)]
    if not asked and experiment.env.attachment.asks_model:
        return Usage()
    tools = compact_json([spec.declaration for spec in experiment.tools.values()])
    task = fmean(estimated_tokens(each.input) for each in subject.tasks)
    sent = round(estimated_tokens(experiment.env.description + tools) + task + _HISTORY_TOKENS)
    price = asked[0].price if asked else None
    return Usage(1, sent, _REPLY_TOKENS, price.of(sent, _REPLY_TOKENS) if price else 0.0)
