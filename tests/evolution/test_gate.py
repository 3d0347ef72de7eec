"""The default gate: what it keeps, what it refuses, and what it pays to find out."""

import asyncio
import random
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
from tests.support.parcels import HARMFUL, HELPFUL, decisions, edges, environment, evolve, prompts, tasks

SMALL = Graph.smallest()
LARGE = Edits.model_validate(HARMFUL).apply(SMALL)
SCORE_PAIRS = st.lists(st.tuples(*[st.sampled_from([0, 0.1, 0.2, 0.3, 0.5, 1])] * 2), min_size=1, max_size=40)


class Trial:
    """Each task has a score under the retained graph and one under the candidate. `fresh` scores later draws."""

    def __init__(self, validation, training=((0, 1),), fresh=None, graphs=(SMALL, LARGE), simulated=False, paid=False):
        self.usage = {"solver": Usage(1, 100)} if paid else {}
        self.graphs, self.fresh, self.ran = graphs, fresh, Counter()
        self.train = [Task(id=f"t{n}", input="x", data={"scores": each}) for n, each in enumerate(training)]
        held_out = [Task(id=f"v{n}", input="x", data={"scores": each}) for n, each in enumerate(validation)]
        self.gate, self.search = DefaultGate(), Search(graphs[0], held_out, self.evaluate, simulated)
        asyncio.run(self.gate.measure(self.search.retained, self.search))

    async def evaluate(self, graph, tasks, purpose, repeat):
        self.ran[purpose._replace(round=None).label] += len(tasks)
        side, episodes = self.graphs.index(graph), []
        for task in tasks:
            noisy = repeat and self.fresh
            score = self.fresh(task, side) if noisy else task.data["scores"][side]
            step = Step(text=str(repeat) if noisy else "", advice=graph.digest)
            episodes.append(Episode(task.id, task.input, steps=[step], score=score, usage=self.usage))
        return episodes

    def judge(self, number=1):
        episodes = asyncio.run(self.evaluate(self.graphs[0], self.train, Purpose("train"), 0))
        self.search.number, self.search.batch = number, list(zip(self.train, episodes, strict=True))
        self.candidate = Candidate(self.graphs[1])
        return asyncio.run(self.gate.judge(self.candidate, self.search))


def gain(pairs):
    return round(sum(after - before for before, after in pairs), 9)


def as_stored(task, side):
    return task.data["scores"][side]


@given(SCORE_PAIRS, SCORE_PAIRS, st.booleans(), st.booleans(), st.booleans())
def test_a_lower_validation_score_is_never_accepted(validation, training, shrinks, flattered, paid):
    fresh = (lambda task, side: side) if flattered else None
    trial = Trial(validation, training, fresh, (LARGE, SMALL) if shrinks else (SMALL, LARGE), paid=paid)
    verdict = trial.judge()
    assert gain(validation) >= 0 or not verdict.accepted
    kept = trial.candidate if verdict.accepted else trial.search.retained
    asyncio.run(trial.search.validate(kept))
    assert kept.score == pytest.approx(fmean(pair[verdict.accepted] for pair in validation))


def test_the_starting_graph_runs_only_until_it_cannot_draw_level():
    trial = Trial([(0, 1), (1, 1)] * 45 + [(0, 0)] * 10)
    verdict = trial.judge()
    assert verdict.accepted and verdict.reason == "validation 0.90, which the starting graph could not reach"
    assert trial.search.parent.score is None
    assert (trial.ran["validate start"], trial.ran["validate"]) == (22, 100)


@pytest.mark.parametrize(("late_losses", "accepted"), [(39, True), (41, False)])
def test_early_wins_do_not_hide_later_losses(late_losses, accepted):
    assert Trial([(0, 1)] * 40 + [(1, 0)] * late_losses, paid=True).judge().accepted == accepted


@pytest.mark.parametrize(("test", "score"), [(True, None), (False, 0.5)])
def test_a_graph_that_was_never_beaten_gets_a_whole_score_only_where_no_test_follows(test, score):
    env = environment(tasks={name: tasks(name, 40) for name in ("train", "validation", "test")})
    assert evolve(HARMFUL, env=env, test=test)[0].validation == score


@given(SCORE_PAIRS, st.booleans())
def test_a_real_win_with_no_loss_is_kept_on_any_number_of_tasks(pairs, noisy):
    wins = [(0, 1), *map(sorted, pairs)]
    assert Trial(wins[::-1], fresh=as_stored if noisy else None).judge().accepted


@pytest.mark.parametrize("count", [4, 5, 10])
def test_a_clear_win_of_a_noisy_solver_is_nearly_always_kept(count):
    draw = random.Random(count)

    def score(task, side):
        return float(draw.random() < (0.1, 0.9)[side])

    trials = [Trial([(score(0, 0), score(0, 1)) for _ in range(count)], fresh=score) for _ in range(100)]
    assert sum(trial.judge().accepted for trial in trials) >= 95


@given(SCORE_PAIRS)
def test_a_win_that_fresh_episodes_do_not_repeat_is_refused(validation):
    assert not Trial(validation, fresh=lambda task, side: 0.5).judge().accepted


def test_noise_is_seldom_taken_for_learning():
    draw = random.Random(0)

    def coin(*_):
        return draw.randint(0, 1)

    def pairs():
        return [(coin(), coin()) for _ in range(20)]

    trials = [Trial(pairs(), pairs(), coin, paid=True) for _ in range(200)]
    assert sum(trial.judge().accepted for trial in trials) <= 40  # the paper's rule keeps 56%


@given(st.lists(st.sampled_from([0, 0.1, 0.7, 1]), min_size=1, max_size=20), st.booleans())
def test_a_tie_is_kept_only_if_the_graph_shrinks(scores, shrinks):
    same = list(zip(scores, scores, strict=True))
    assert Trial(same, same, graphs=(LARGE, SMALL) if shrinks else (SMALL, LARGE)).judge().accepted == shrinks


def test_a_tie_is_kept_for_a_gain_in_training_that_is_confirmed():
    assert Trial([(1, 1)] * 5, fresh=as_stored).judge().accepted
    assert not Trial([(1, 1)] * 5, fresh=lambda task, side: 0).judge().accepted


def test_a_candidate_that_mends_no_training_failure_costs_no_validation():
    trial = Trial([(0, 1)] * 50, [(0, 0), (1, 1), (0.5, 0.2)])
    assert not trial.judge().accepted
    assert (trial.ran["screen"], trial.ran["validate"]) == (2, 0)


@pytest.mark.parametrize("validation", [[(1, 0)] * 90, [(1, 0), *[(1, 1)] * 89]], ids=["clearly losing", "no room"])
def test_validation_stops_early(validation):
    trial = Trial(validation)
    verdict = trial.judge()
    assert (verdict.accepted, trial.candidate.score) == (False, None) and trial.ran["validate"] < 15


@pytest.mark.parametrize(("options", "confirmations"), [({}, [8, 8]), ({"fresh": as_stored}, [8, 16])])
def test_confirmation_ends_only_for_a_solver_that_repeats_itself(options, confirmations):
    trial, counts = Trial([(0, 1)] * 10, **options), []
    for number in (1, 2):
        assert trial.judge(number).accepted
        counts.append(trial.ran["confirm"])
    assert counts == confirmations


@pytest.mark.parametrize(("wins", "losses", "confirms"), [(3, 0, True), (4, 0, False), (6, 1, True), (8, 1, False)])
def test_no_tokens_are_spent_on_confirming_a_clear_lead(wins, losses, confirms):
    trial = Trial([(0, 1)] * wins + [(1, 0)] * losses, fresh=as_stored, paid=True)
    assert trial.judge().accepted and bool(trial.ran["confirm"]) == confirms


SPOILED = {**HELPFUL, "add_edges": [*HELPFUL["add_edges"][:4], *edges(("apologise", "resend"))]}


def test_the_good_part_of_a_rejected_bundle_is_kept_and_the_rest_remembered():
    result, model = evolve(SPOILED, HARMFUL, batch=8)
    first = result.rounds[0]
    assert (decisions(result), first.validation, result.test.graph) == (["accepted", "rejected"], 1, 1)
    assert first.dropped.lines() == ["+ apologise -> resend"]
    assert first.candidate == first.edits.apply(SMALL).digest == result.retained.digest
    asked = prompts(model, "refiner")
    assert "Round 1, rejected: did harm" in asked[-1]
    assert "VALIDATION" not in "".join(asked) and "validation-case" not in "".join(asked)


def test_the_result_is_the_same_at_any_concurrency_and_after_a_resume():
    env = environment(tasks={"train": tasks("train", 12), "validation": tasks("validation", 40)})
    settings = {"env": env, "batch": 12, "test": False}
    one, many = (evolve(SPOILED, HARMFUL, out=f"run{n}", concurrency=n, **settings)[0] for n in (1, 32))
    evolve(SPOILED, out="resumed", **settings)
    resumed, _ = evolve(SPOILED, HARMFUL, out="resumed", **settings)
    assert (one.rounds, one.calls) == (many.rounds, many.calls) == (resumed.rounds, resumed.calls)


def test_a_new_branch_leaves_the_steps_before_it_to_be_replayed():
    usual = {
        **HELPFUL,
        "add_edges": edges(("Start", "track"), ("track", "apologise", {"when": "ALWAYS"}), ("apologise", "End")),
    }
    branch = {"add_edges": edges(("track", "resend", {"when": 'state == "lost"'}), ("resend", "End"))}
    graph = Edits.model_validate(usual).apply(SMALL)
    _, model = evolve(branch, graph=graph, test=False, batch=8)
    first_steps = [body for body in model.requests if len(body["messages"]) == 2]
    assert len(first_steps) == 8 + 6 + 3  # training, validation, and the three tasks that confirm the win


def helpful(**changes):
    """The graph that solves every parcel, with changes to its nodes."""
    graph = Edits.model_validate(HELPFUL).apply(SMALL)
    return graph.replace(nodes=tuple(node.model_copy(update=changes.get(node.id)) for node in graph.nodes))


AUTOMATIC = {"add_nodes": [{"id": "resend", "auto": True}, {"id": "apologise", "auto": True}]}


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


@pytest.mark.parametrize(
    "harm",
    [
        {"add_preconditions": [{"tool": "resend", "when": "1 > 2"}]},
        {"add_nodes": [{"id": "apologise", "action": "resend()"}]},
    ],
    ids=["precondition", "replaced node"],
)
def test_a_harmful_precondition_or_node_is_split_from_the_rest(harm):
    branch = edges(("track", "resend", {"when": 'state == "lost"'}))
    graph = Edits(delete_edges=branch, add_edges=edges(("track", "apologise", {"when": "ALWAYS"}))).apply(helpful())
    result, _ = evolve({"add_edges": branch, **harm}, graph=graph, revisions=0, batch=8)
    (only,) = result.rounds
    assert (only.decision, only.validation) == ("accepted", 1)
    assert only.edits.lines() == ['+ track -> resend when state == "lost"'] and not only.dropped.add_edges


def test_episodes_with_no_model_call_are_not_run_again_to_confirm_a_win():
    trial = Trial([(0, 1)] * 10, simulated=True)
    assert trial.judge().accepted and not trial.ran["confirm"]
