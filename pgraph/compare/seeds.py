"""One standing from the runs of several seeds. A task counts once, however many seeds it was tested under."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean, stdev

from pgraph.compare.outcomes import Outcomes
from pgraph.compare.standings import Standing
from pgraph.core.model import Usage

Contents = Mapping[str, str]
"""For each task's id, a digest of its content."""


def task_names(contents: Mapping[int, Contents]) -> dict[int, dict[str, str]]:
    """By seed and id, a name that is equal exactly for the same task. Generated tasks share ids across seeds."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for seed, tasks in contents.items():
        for id, content in tasks.items():
            taken.add(names.setdefault(content, f"{id} (seed {seed})" if id in taken else id))
    return {seed: {id: names[content] for id, content in tasks.items()} for seed, tasks in contents.items()}


def over_seeds(outcomes: Mapping[int, Outcomes], names: Mapping[int, Mapping[str, str]]) -> Standing:
    standings = {seed: Standing.measure(each) for seed, each in outcomes.items()}
    episodes = [
        replace(episode, task_id=names[seed][episode.task_id])
        for seed, each in outcomes.items()
        for episode in each.episodes
    ]
    tasks = [
        task.model_copy(update={"id": names[seed].get(task.id, "")})
        for seed, each in outcomes.items()
        for task in each.tasks
    ]
    first, *others = outcomes.values()
    training = _mean([each.training for each in outcomes.values()])
    pooled = Standing.measure(replace(first, episodes=episodes, training=training, courses={}, tasks=tasks))
    is_one_run = all(each.courses == first.courses for each in others)
    remarks = [_sameness(others)] if others and is_one_run else []
    return pooled.model_copy(
        update={
            "by_seed": {seed: each.score for seed, each in standings.items()},
            "spread": None if is_one_run else stdev(each.score for each in standings.values()),
            "all_tokens": fmean(each.all_tokens or 0 for each in standings.values()),
            "pass_hat": _pass_hat(list(standings.values())),
            "identical_repeats": min(each.identical_repeats for each in standings.values()),
            "notes": (*remarks, *_notes(standings)),
        }
    )


def _sameness(later: Sequence[Outcomes]) -> str:
    if any(each.copied_from_seed is not None for each in later):
        return "it learns nothing and its episodes repeated exactly, so one run stands for every seed"
    return "every seed gave the same test episodes, so there is no spread to show"


def _notes(standings: Mapping[int, Standing]) -> list[str]:
    """A note that holds for some seeds only names them."""
    seeds: dict[str, list[str]] = {}
    for seed, each in standings.items():
        for note in each.notes:
            seeds.setdefault(note, []).append(str(seed))
    return [note if len(of) == len(standings) else f"{note} (seed {', '.join(of)})" for note, of in seeds.items()]


def _pass_hat(standings: Sequence[Standing]) -> dict[int, float]:
    """It is of one trained agent, so seeds are no further repeats. Where repeats were identical, it is pass^1."""
    known = max((each.pass_hat for each in standings), key=len)
    return {k: fmean(each.pass_hat.get(k, each.pass_hat[1]) for each in standings) for k in known}


def _mean(usages: Sequence[Usage]) -> Usage:
    total, count = sum(usages, Usage()), len(usages)
    calls, sent, received = (round(each / count) for each in (total.calls, total.input_tokens, total.output_tokens))
    return Usage(calls, sent, received, total.usd / count)
