"""The default gate: what it keeps, what it refuses, and what it pays to find out."""

import asyncio
from collections import Counter
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgraph import Edits, Episode, Graph, Precondition, Step, Task
from pgraph.core.model import Usage
from pgraph.core.purpose import Purpose
from pgraph.evolution.gates import DefaultGate
from pgraph.evolution.search import Candidate, Search
from tests.support.parcels import HARMFUL, HELPFUL, decisions, edges, environment, evolve, tasks

SMALL = Graph.smallest()
LARGE = Edits.model_validate(HARMFUL).apply(SMALL)
SCORE_PAIRS = st.lists(st.tuples(*[st.sampled_from([0, 0.1, 0.2, 0.3, 0.5, 1])] * 2), min_size=1, max_size=40)


class Trial:
    """Each task has a score under the retained graph and one under the candidate."""

    def __init__(self, validation, training=((0, 1),), graphs=(SMALL, LARGE), paid=False):
        self.usage = {"solver": Usage(1, 100)} if paid else {}
        self.graphs, self.steps, self.ran = graphs, (1, 1), Counter()
        self.train = [Task(id=f"t{n}", input="x", data={"scores": each}) for n, each in enumerate(training)]
        held_out = [Task(id=f"v{n}", input="x", data={"scores": each}) for n, each in enumerate(validation)]
        self.gate, self.search = DefaultGate(), Search(graphs[0], held_out, self.evaluate)
        asyncio.run(self.gate.measure(self.search.retained, self.search))

    async def evaluate(self, graph, tasks, purpose, repeat):
        self.ran[purpose._replace(round=None).label] += len(tasks)
        side, episodes = self.graphs.index(graph), []
        for task in tasks:
            score, steps = task.data["scores"][side], [Step(advice=graph.digest)] * self.steps[side]
            episodes.append(Episode(task.id, task.input, steps=steps, score=score, usage=self.usage))
        return episodes

    def judge(self, number=1):
        episodes = asyncio.run(self.evaluate(self.graphs[0], self.train, Purpose("train"), 0))
        self.search.number, self.search.batch = number, list(zip(self.train, episodes, strict=True))
        self.candidate = Candidate(self.graphs[1])
        return asyncio.run(self.gate.judge(self.candidate, self.search))


def gain(pairs):
    return round(sum(after - before for before, after in pairs), 9)


@given(SCORE_PAIRS, SCORE_PAIRS, st.booleans(), st.booleans())
def test_a_lower_validation_score_is_never_accepted(validation, training, shrinks, paid):
    trial = Trial(validation, training, (LARGE, SMALL) if shrinks else (SMALL, LARGE), paid=paid)
    verdict = trial.judge()
    assert gain(validation) >= 0 or not verdict.accepted
    kept = trial.candidate if verdict.accepted else trial.search.retained
    asyncio.run(trial.search.validate(kept))
    assert kept.score == pytest.approx(fmean(pair[verdict.accepted] for pair in validation))


@pytest.mark.parametrize(("late_losses", "accepted"), [(39, True), (41, False)])
def test_early_wins_do_not_hide_later_losses(late_losses, accepted):
    assert Trial([(0, 1)] * 40 + [(1, 0)] * late_losses, paid=True).judge().accepted == accepted


def test_a_graph_that_was_never_beaten_gets_a_whole_score_where_no_test_follows():
    env = environment(tasks={name: tasks(name, 40) for name in ("train", "validation", "test")})
    assert evolve({"add_edges": []}, env=env, test=False)[0].validation == 0.5


@given(SCORE_PAIRS)
def test_a_real_win_with_no_loss_is_kept_on_any_number_of_tasks(pairs):
    wins = [(0, 1), *map(sorted, pairs)]
    assert Trial(wins[::-1]).judge().accepted


@given(st.lists(st.sampled_from([0, 0.1, 0.7, 1]), min_size=1, max_size=20), st.booleans())
def test_a_tie_is_kept_only_if_the_graph_shrinks(scores, shrinks):
    same = list(zip(scores, scores, strict=True))
    assert Trial(same, same, graphs=(LARGE, SMALL) if shrinks else (SMALL, LARGE)).judge().accepted == shrinks


@pytest.mark.parametrize(("training", "accepted"), [((0, 1), True), ((1, 0), False)])
def test_a_tie_goes_to_the_graph_that_is_better_in_training(training, accepted):
    assert Trial([(1, 1)] * 5, [training], (SMALL, LARGE) if accepted else (LARGE, SMALL)).judge().accepted == accepted


def test_between_equals_fewer_warnings_come_before_fewer_steps_and_those_before_less_text():
    def verdict(before, after, steps):
        trial = Trial([(1, 1)], [(1, 1)], (before, after))
        trial.steps = steps
        asyncio.run(trial.search.validate(trial.search.parent))
        trial.search.parent.episodes[0].steps = [Step()] * steps[0]
        return trial.judge().accepted

    def counting(**words):
        return SMALL.replace(terms={"length": {"is": "len(task)", **words}})

    wordless, worded = counting(), counting(means="how many letters the request has")
    assert verdict(wordless, worded, steps=(1, 2)) and not verdict(worded, wordless, steps=(2, 1))
    assert verdict(SMALL, LARGE, steps=(2, 1)) and not verdict(LARGE, SMALL, steps=(1, 2))


def test_a_spoiled_episode_counts_for_neither_graph():
    trial = Trial([(1, 1), (1, 0), (0, 1)])
    play = trial.evaluate

    async def spoiling(graph, tasks, purpose, repeat):
        episodes = await play(graph, tasks, purpose, repeat)
        for episode in episodes:
            episode.status = "spoiled" if graph is LARGE and episode.task_id == "v1" else episode.status
        return episodes

    trial.search._evaluate = spoiling
    assert trial.judge().accepted


def test_a_candidate_that_mends_no_training_failure_and_saves_nothing_costs_no_validation():
    trial = Trial([(0, 1)] * 50, [(0, 0), (1, 1), (0.5, 0.2)])
    assert not trial.judge().accepted
    assert (trial.ran["screen"], trial.ran["validate"]) == (2, 0)


SPOILED = {**HELPFUL, "add_edges": [*HELPFUL["add_edges"][:4], *edges(("apologise", "resend"))]}


@pytest.mark.slow
def test_the_result_is_the_same_at_any_concurrency_and_after_a_resume():
    env = environment(tasks={"train": tasks("train", 12), "validation": tasks("validation", 40)})
    settings = {"env": env, "batch": 12, "test": False}
    one, many = (evolve(SPOILED, HARMFUL, out=f"run{n}", concurrency=n, **settings)[0] for n in (1, 32))
    evolve(SPOILED, out="resumed", **settings)
    resumed, _ = evolve(SPOILED, HARMFUL, out="resumed", **settings)
    assert (one.rounds, one.calls) == (many.rounds, many.calls) == (resumed.rounds, resumed.calls)


def test_an_edit_leaves_the_steps_before_it_to_be_replayed():
    reworded = edges(("resend", "End", {"guidance": "Say that it is on its way."}))
    _, model = evolve({"delete_edges": reworded, "add_edges": reworded}, graph=helpful(), test=False, batch=8)
    first_steps = [body for body in model.requests if len(body["messages"]) == 2]
    assert len(first_steps) == 8 + 6  # training and validation


def helpful(**changes):
    """The graph that solves every parcel, with changes to its nodes."""
    graph = Edits.model_validate(HELPFUL).apply(SMALL)
    return graph.replace(nodes=tuple(node.model_copy(update=changes.get(node.id)) for node in graph.nodes))


AUTOMATIC = {"add_nodes": [{"id": "resend", "auto": True}, {"id": "apologise", "auto": True}]}


@pytest.mark.slow
@pytest.mark.parametrize("ceiling", [1, 0.5])
def test_between_equal_scores_the_graph_that_spends_fewer_tokens_wins_though_it_is_larger(ceiling):
    env = environment(score=lambda task, episode: ceiling * (episode.tools == ["track", task.answer]))
    result, _ = evolve(AUTOMATIC, env=env, graph=helpful(), revisions=0)
    assert decisions(result) == ["accepted"] and result.rounds[0].reason.endswith("it spends fewer tokens")

    undo = {"add_nodes": [{"id": "resend"}, {"id": "apologise"}]}
    result, _ = evolve(undo, env=env, graph=result.retained, revisions=0, out="undone")
    assert decisions(result) == ["rejected"] and result.rounds[0].reason.endswith("it spends more tokens")


def test_saved_tokens_never_buy_a_lower_score():
    skip = {
        "delete_nodes": ["track", "resend"],
        "add_nodes": AUTOMATIC["add_nodes"][1:],
        "add_edges": edges(("Start", "apologise")),
    }
    assert decisions(evolve(skip, graph=helpful(), revisions=0)[0]) == ["rejected"]


def test_failing_sooner_is_no_saving():
    hurried = {"add_nodes": [{"id": "End", "type": "STATE", "auto": True}]}
    assert decisions(evolve(hurried, env=environment(score=lambda task, episode: 0), revisions=0)[0]) == ["rejected"]


@pytest.mark.parametrize("settings", [{"advice_only": True}, {"protocol": "paper"}])
def test_a_run_that_is_kept_to_advice_neither_applies_nor_accepts_automatic_steps(settings):
    refusal = Precondition(tool="track", when="1 > 2")
    graph = helpful(resend={"auto": True}).replace(preconditions=(refusal,))
    result, _ = evolve(AUTOMATIC, graph=graph, **settings)
    assert (decisions(result), result.test.graph, result.test.arms["graph"].automatic) == (["invalid"], 1, 0)
