import json
import runpy
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pgraph.compare import statistics
from pgraph.compare.outcomes import Outcomes
from pgraph.compare.paired import paired_interval, paired_p
from pgraph.compare.standings import Standing, with_contrasts
from pgraph.core.episode import Episode

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "experiments" / "interval_coverage.py"))


def standing(kind, *trials):
    episodes = [Episode(f"t{task}", "", score=score) for task, scores in enumerate(trials) for score in scores]
    return Standing.measure(Outcomes(kind, episodes))


def test_the_papers_sign_test():
    assert f"{statistics.sign_test(19, 3):.1e}" == "4.3e-04"
    assert (statistics.sign_test(0, 0), statistics.sign_test(0, 4), statistics.sign_test(3, 0)) == (1, 1, 0.125)


def test_the_papers_fisher_test():
    methods = {"react": standing("baseline", *[[0]] * 20), "pgraph": standing("graph", *[[1]] * 17, *[[0]] * 3)}
    assert f"{with_contrasts(methods)['pgraph'].against_react.fisher_p:.1e}" == "2.6e-08"


def test_tau_benchs_published_runs(real_data):
    trials = defaultdict(list)
    for run in json.loads((real_data / "tau-bench" / "gpt-4o-airline.json").read_text()):
        trials[run["task_id"]].append(run["reward"])
    measured = standing("baseline", *trials.values())
    assert (len(measured.scores), len(measured.pass_hat), measured.score) == (50, 4, 84 / 200)
    assert [round(value, 3) for value in measured.pass_hat.values()] == [0.42, 0.273, 0.22, 0.2]
    unclustered = stats.binomtest(84, 200).proportion_ci(method="wilson")
    assert measured.interval[0] < unclustered.low - 0.02 < unclustered.high + 0.02 < measured.interval[1]


@pytest.mark.parametrize(("successes", "count"), [(0, 1), (0, 20), (7, 20), (20, 20)])
def test_an_interval_of_yes_or_no_scores_is_wilsons(successes, count):
    expected = stats.binomtest(successes, count).proportion_ci(method="wilson")
    assert statistics.mean_interval([1] * successes + [0] * (count - successes)) == pytest.approx(tuple(expected))


@pytest.mark.slow
@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_an_interval_has_width_and_holds_its_mean(scores):
    low, high = statistics.mean_interval(scores)
    assert low - 1e-9 <= sum(scores) / len(scores) <= high + 1e-9
    assert 0 <= low < high <= 1


@pytest.mark.slow
@pytest.mark.parametrize("tasks", [20, 100])
@pytest.mark.parametrize("case", SIMULATION["SCORES"])
def test_intervals_of_a_score_cover_about_95_percent(case, tasks):
    assert 0.92 <= SIMULATION["coverage"](case, tasks, 2000) <= (0.995 if tasks == 20 else 0.975)


@pytest.mark.parametrize("tasks", [20, 44, 100])
def test_with_no_true_gain_one_is_seldom_claimed(tasks):
    assert max(SIMULATION["claims"](draw, tasks, 300)[0] for draw in SIMULATION["NO_GAIN"].values()) <= 0.05


@pytest.mark.slow
def test_no_distribution_of_gains_ties_and_losses_passes_the_level():
    assert 0.02 < SIMULATION["worst_false_gain"](20) <= 0.025


@pytest.mark.parametrize("react_solved", [3, 8])
def test_the_gain_of_the_demo_is_clear(react_solved):
    assert paired_interval([1] * (24 - react_solved) + [0] * react_solved)[0] > 0.3


def test_for_yes_or_no_scores_p_is_mcnemars():
    assert paired_p([1] * 9 + [-1] * 2 + [0] * 30) == pytest.approx(stats.binomtest(9, 11).pvalue)
    assert paired_p([1] * 134) == pytest.approx(2 / 2**134, abs=0)
    assert paired_p([0, 0]) == paired_p([0.5, -0.5]) == 1


@given(st.lists(st.floats(-1, 1) | st.sampled_from([-1, 0, 1, 1, 1]), min_size=1, max_size=30))
def test_a_paired_interval_holds_its_mean_agrees_with_p_and_ignores_order(differences):
    low, high = paired_interval(differences)
    assert -1 <= low <= sum(differences) / len(differences) <= high <= 1
    assert (low > 0 or high < 0) == (paired_p(differences) < 0.05)
    assert paired_interval(differences[::-1]) == (low, high)


def test_a_paired_bound_is_a_quantile_of_randomly_weighted_means():
    differences = [0.9, 0.3, 0.3, 0, -0.2, 0.55, 1]
    means = stats.dirichlet([1] * 8).rvs(100_000, random_state=0) @ [*differences, -1]
    assert (means < paired_interval(differences)[0]).mean() == pytest.approx(0.025, abs=0.002)


@pytest.mark.parametrize("unequal", [[], [1] * 6, [1] * 300 + [-1] * 250, [0.05] * 1900 + [-0.95] * 80])
def test_the_approximation_for_many_tasks_joins_the_exact_interval(unequal):
    exact, fitted = (paired_interval(unequal + [0] * (tasks - len(unequal))) for tasks in (2000, 2001))
    assert fitted == pytest.approx(exact, abs=0.02 * (exact[1] - exact[0]))


def test_holm():
    assert statistics.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_repeats_add_no_tasks():
    once, many = (
        with_contrasts({"react": standing("baseline", *[[0] * n] * 4), "mine": standing("own", *[[1] * n] * 4)})["mine"]
        for n in (1, 10)
    )
    assert (once.interval, once.against_react.p) == (many.interval, many.against_react.p)
    assert many.against_react.fisher_p is None


def test_the_best_baseline_is_the_best_without_the_graph():
    scores = {"react": ("baseline", 0.1), "rap": ("baseline", 0.3), "mine": ("own", 0.5), "static": ("graph", 0.9)}
    methods = with_contrasts({name: standing(kind, *[[score]] * 8) for name, (kind, score) in scores.items()})
    best = {name: each.against_best and each.against_best.other for name, each in methods.items()}
    assert best == {"react": None, "rap": None, "mine": "rap", "static": "mine"}


def test_a_verdict_allows_for_every_pair_in_the_table():
    react, ours = standing("baseline", *[[0]] * 8), standing("graph", *[[1]] * 6, [0], [0])
    alone = with_contrasts({"react": react, "pgraph": ours})["pgraph"].against_best
    among = with_contrasts({"react": react, "rap": react, "awm": react, "pgraph": ours})["pgraph"]
    assert (alone.outcome, alone.p_holm) == ("clear gain", pytest.approx(2 / 2**6))
    assert (among.against_best.outcome, among.against_best.p_holm) == ("no clear gain", pytest.approx(3 * 2 / 2**6))
    assert among.against_best == among.against_react
