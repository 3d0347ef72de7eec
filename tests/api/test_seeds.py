import csv
import json
import random
import re
import shlex
import shutil
from collections import Counter
from pathlib import Path
from statistics import fmean, stdev

import pytest

import pgraph
from pgraph.commands.bench.plan import plan_study
from pgraph.compare.outcomes import Outcomes
from pgraph.compare.seeds import over_seeds
from pgraph.compare.standings import with_contrasts
from pgraph.core.episode import Episode
from pgraph.envs.bundled import order_desk
from pgraph.envs.loader import Wanted
from pgraph.errors import InputError, Stopped
from tests.support.benching import EDITS, compare, desk
from tests.support.scripted import Scripted, call, called

pytestmark = pytest.mark.usefixtures("no_figures")


def rows(name):
    with Path("out", name).open() as file:
        return list(csv.DictReader(file))


def wavering(name="scripted"):
    """It looks an order up, or not, by the toss of a coin."""
    coin = random.Random(0)
    return Scripted(lambda body: call("finish" if called(body) or coin.random() < 0.5 else "look_up_order"), name)


@pytest.mark.slow
def test_a_table_over_seeds_holds_the_runs_that_each_seed_gives_alone():
    result = compare(seeds=[0, 1])
    alone = {seed: compare(seed=seed, out=f"alone-{seed}").methods for seed in (0, 1)}
    (table,) = result.tables
    assert [each.methods["pgraph"].scores for each in table.seeds] == [each["pgraph"].scores for each in alone.values()]
    for name, pooled in result.methods.items():
        scores = [each[name].score for each in alone.values()]
        assert (pooled.score, pooled.spread) == pytest.approx((fmean(scores), stdev(scores)))
        assert pooled.all_tokens == fmean(
            each[name].training.tokens + each[name].agent_usage.tokens for each in alone.values()
        )
    assert table.n == 8  # other tickets, under the same ids
    assert [(row["seed"], row["method"], float(row["score"])) for row in rows("bench.csv")] == [
        (str(seed), name, each.score) for seed, methods in alone.items() for name, each in methods.items()
    ]
    assert [float(row["spread"]) for row in rows("bench-means.csv")] == [x.spread for x in result.methods.values()]
    assert type(result).model_validate_json(result.model_dump_json()) == result
    tex = Path("out/bench.tex").read_text()
    labels = re.findall(r"\\label\{(.*)\}", tex)
    assert (labels[0], len(set(labels))) == ("tab:order-desk-scripted", tex.count(r"\caption"))
    assert rf"react & {result.methods['react'].score:.2f} $\pm$ " in tex


@pytest.mark.slow
def test_the_same_tasks_under_more_seeds_are_no_more_evidence():
    one, three = compare(out="one"), compare(seeds="0,1,2", split_seed=0)
    assert three.tables[0].n == one.tables[0].n
    for name in ("react", "pgraph"):
        assert three.methods[name].interval == pytest.approx(one.methods[name].interval)
        assert (three.methods[name].spread, list(three.methods[name].pass_hat)) == (None, [1])
    ours, theirs = (each.methods["pgraph"].against_react for each in (three, one))
    assert (ours.p, ours.interval, ours.tasks) == (theirs.p, theirs.interval, theirs.tasks)


@pytest.mark.slow
def test_a_task_in_the_test_splits_of_two_seeds_counts_once():
    env = order_desk.environment(Wanted(split=(4, 0, 4)))
    result = compare(wavering(), env, split=(2, 0, 6), rounds=0, methods="react,guide-only", seeds=[0, 1, 2])
    (table,) = result.tables
    assert 6 < table.n == len({task for each in table.seeds for task in each.methods["react"].scores})
    assert table.methods["react"].score == pytest.approx(fmean(table.methods["react"].by_seed.values()))
    contrast = table.methods["guide-only"].against_react
    assert contrast.diff == pytest.approx(table.methods["guide-only"].score - table.methods["react"].score)
    assert contrast.tasks.wins + contrast.tasks.ties + contrast.tasks.losses == table.n


@pytest.mark.slow
def test_intervals_hold_where_the_seeds_splits_overlap():
    """Two methods are equally good on average, and each is sure of its own tasks, so a task seen again is no news."""
    draw, trials, missed = random.Random(0), 200, Counter()
    for _ in range(trials):
        truth = {name: [draw.random() < 0.5 for _ in range(30)] for name in ("react", "other")}
        splits = {seed: draw.sample(range(30), 15) for seed in range(4)}
        names = {seed: {str(task): str(task) for task in tasks} for seed, tasks in splits.items()}
        methods = {}
        for name, solves in truth.items():
            runs = {
                seed: [Episode(str(n), "", score=float(solves[n])) for n in tasks] for seed, tasks in splits.items()
            }
            methods[name] = over_seeds({seed: Outcomes("baseline", each) for seed, each in runs.items()}, names)
        other = with_contrasts(methods)["other"]
        missed["score"] += not other.interval[0] <= 0.5 <= other.interval[1]
        missed["difference"] += other.against_react.p < 0.05
    assert max(missed.values()) <= 0.08 * trials


@pytest.mark.slow
def test_deterministic_react_is_checked_under_the_second_seed_and_not_run_under_the_third():
    def study(model, seeds, out):
        settings = {"split": (0, 0, 14), "rounds": 0, "split_seed": 0, "concurrency": 1}
        return compare(model, methods="react", seeds=seeds, out=out, **settings), len(model.requests)

    paid = [study(Scripted(desk), seeds, "out")[1] for seeds in ("0", "0,1", "0,1,2", "0,1,2")]
    assert paid[0] > paid[1] > paid[2] == paid[3] == 0
    assert [row["copied_from_seed"] for row in rows("bench.csv")] == ["", "0", "0"]
    assert "one run stands for every seed" in Path("out/bench.md").read_text()

    result, _ = study(wavering(), "0,1,2", "sampled")
    assert result.methods["react"].spread is not None
    assert [each.methods["react"].copied_from_seed for each in result.tables[0].seeds] == [None] * 3


@pytest.mark.slow
def test_one_budget_leaves_whole_seeds_and_a_larger_one_finishes():
    whole = compare(seeds=[0, 1], out="whole")
    needed, first, second = sum(whole.calls.values()), Scripted(desk), Scripted(desk)
    with pytest.raises(Stopped) as stop:
        compare(first, seeds=[0, 1], max_calls=needed * 3 // 4)
    (table,) = stop.value.result.tables
    assert ([each.seed for each in table.seeds], table.unscored) == ([0], ["seed 1"])
    resumed = compare(second, seeds=[0, 1])
    assert len(first.requests) + len(second.requests) == needed
    assert resumed.methods["pgraph"].scores == whole.methods["pgraph"].scores


@pytest.mark.slow
def test_an_earlier_run_serves_its_own_seed_only():
    settings = {"methods": "react", "rounds": 0, "split_seed": 0}
    compare(out="single", **settings)
    paid = sum(compare(seeds=[0, 1], reuse="single", **settings).calls.values())
    assert paid == sum(compare(seed=1, out="other", **settings).calls.values())

    compare(models=[Scripted(desk)], out="parts", **settings)
    model = Scripted(desk)
    compare(models=[model], seeds=[0], out="parts", **settings)
    assert not model.requests


@pytest.mark.slow
def test_one_seed_of_several_is_not_paid_for_again_when_it_is_given_alone():
    settings, model = {"methods": "react", "rounds": 0}, Scripted(desk)
    compare(seeds=[0, 1], **settings)
    compare(model, seed=1, reuse="out", out="alone", **settings)
    compare(models=[model], seed=1, **settings)
    assert not model.requests


@pytest.mark.slow
def test_what_an_own_method_learns_in_one_run_does_not_reach_another():
    known = []

    class Hoarder(pgraph.Method):
        def __init__(self):
            self.episodes = []

        def learn(self, experience):
            self.episodes += experience.episodes
            known.append(len(self.episodes))

    compare(methods=[Hoarder()], seeds=[0, 1], batch=2)
    compare(methods=[Hoarder], models=[Scripted(desk), Scripted(desk, "other")], batch=2, out="models")
    assert known == [2] * 4


@pytest.mark.slow
def test_each_seed_has_its_own_external_and_recorded_replies(cli):
    settings = {"methods": "pgraph", "seeds": [0, 1], "split_seed": 0, "revisions": 0}
    with pytest.raises(Stopped) as stop:
        compare(refiner_model="external", **settings)
    commands = [shlex.split(line) for line in str(stop.value).splitlines() if "pgraph reply" in line]
    assert "--out out," in str(stop.value)
    for (_, _, folder, *_), edits in zip(commands, (EDITS, {"add_nodes": []}), strict=True):
        Path("reply.md").write_text(json.dumps(edits))
        assert "--out out," in cli("reply", folder, "reply.md").stdout
    with pytest.raises(Stopped, match="refiner-002"):  # the closing rewrite, which is declined
        compare(refiner_model="external", **settings)
    assert cli("reply", commands[0][2], "reply.md").exit_code == 0
    scores = compare(refiner_model="external", **settings).methods["pgraph"].by_seed
    assert scores[0] > scores[1]
    assert compare(refiner_model="recorded:out", out="again", **settings).methods["pgraph"].by_seed == scores

    shutil.copytree(Path(commands[0][2], "replies"), "kept/seed-0")
    with pytest.raises(InputError, match="no folder kept/seed-1"):
        compare(refiner_model="recorded:kept", out="lacking", **settings)
    shutil.copytree(Path(commands[1][2], "replies"), "kept/seed-1")
    assert compare(refiner_model="recorded:kept", out="kept-run", **settings).methods["pgraph"].by_seed == scores


@pytest.mark.slow
def test_identical_repeats_count_as_one():
    react = compare(methods="react", repeats=3).methods["react"]
    assert (list(react.pass_hat), react.identical_repeats) == ([1], 4)
    shown = Path("out/bench.md").read_text()
    assert "its 3 repeats gave the same episodes" in shown
    assert "pass^" not in shown


@pytest.mark.slow
def test_latency_is_that_of_the_calls_when_they_were_made(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("pgraph.runtime.llm.gateway.time", type("Clock", (), {"perf_counter": lambda: clock[0]}))

    def slow(body):
        clock[0] += 2
        return desk(body)

    def latencies(**settings):
        result = compare(Scripted(slow), methods="react,pgraph", rounds=0, concurrency=1, **settings)
        return {name: (each.latency.median, each.latency.p95) for name, each in result.methods.items()}

    # Half of the tickets take two calls, and half three. The empty graph's calls are replays of ReAct's.
    assert latencies() == latencies() == latencies(out="reused", reuse="out") == {"react": (5, 6), "pgraph": (5, 6)}
    assert [(row["seconds_median"], row["seconds_p95"]) for row in rows("bench.csv")] == [("5.0", "6.0")] * 2
    assert "| react | 5.00 | 6.00 |" in Path("out/bench.md").read_text()


def test_replies_from_files_have_no_latency():
    Path("kept").mkdir()
    Path("kept/solver-001-reply.md").write_text('{"tool": "finish", "arguments": {}}')
    react = compare("recorded:kept", methods="react", split=(0, 0, 1), rounds=0, max_steps=1).methods["react"]
    assert (react.usage["solver"].calls, react.latency) == (1, None)


@pytest.mark.slow
def test_an_environments_measures_are_in_every_table():
    def score(task, episode):
        return pgraph.Score(1, measures={"look_ups": episode.tools.count("look_up_order")})

    def look_up_order() -> str:
        return "Found."

    def escalate() -> str:
        return "Done."

    tasks = [{"input": f"Ticket {number}"} for number in range(4)]
    env = pgraph.Environment(tasks=tasks, tools=[look_up_order, escalate], score=score, simulated=True)
    result = compare(env=env, methods="react", split=(0, 0, 4), rounds=0, seeds=[0, 1])
    assert result.model_dump()["methods"]["react"]["measures"] == {"look_ups": 0.5}
    assert [row["measure_look_ups"] for row in rows("bench.csv")] == ["0.5", "0.5"]
    assert "method & look\\_ups \\\\\n\\midrule\nreact & 0.50" in Path("out/bench.tex").read_text()


@pytest.mark.parametrize(
    ("file", "given", "seeds"), [("seed: 5", {"seeds": "1,2"}, [1, 2]), ("seeds: [1, 2]", {"seed": 5}, [5])]
)
def test_the_callers_seeds_replace_the_files(file, given, seeds):
    Path("e.yaml").write_text(f"env: order-desk\nsplit: [2, 2, 2]\n{file}")
    assert [run.experiment.settings.seed for run in plan_study("e.yaml", given).runs] == seeds


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--seeds", "0,0"], "seeds: 0 is given twice"),
        (["--seeds", "a"], "each seed is a whole number"),
        (["--seeds", "0-4"], "each seed is a whole number"),
        (["--training-tokens", "9" * 400], "training_tokens: Input should be less"),
        (["--seeds", ","], "at least 1 item"),
        (["--seeds", ",".join(map(str, range(101)))], "at most 100 items"),
        (["--seeds", "0,1", "--seed", "0"], "--seed or --seeds, not both"),
    ],
)
def test_bad_seeds(cli, arguments, message):
    failed = cli("bench", "order-desk", *arguments)
    assert failed.exit_code == 2
    assert message in failed.stderr
    assert not Path("runs").exists()
