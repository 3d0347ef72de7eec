import csv
import json
import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

from pgraph.commands.bench.baselines.method import Method
from pgraph.commands.bench.plan import plan_study
from pgraph.core.environment import Environment
from pgraph.core.model import Price, Refused
from pgraph.envs.bundled import order_desk
from pgraph.envs.loader import Wanted
from pgraph.errors import InputError, Stopped
from pgraph.graph.edits import Edits
from pgraph.graph.files import load_graph, save_graph
from pgraph.graph.schema import Graph
from pgraph.store.database import read_database
from pgraph.store.records import Records
from tests.support.benching import EDITS, RULE, SMALL, desk
from tests.support.benching import compare as run
from tests.support.scripted import Scripted, call, say, text_of

TEN = ["react", "memorybank", "rap", "expel", "autoguide", "awm", "knowagent", "guide-only", "static", "pgraph"]
GRAPH = Edits.model_validate(EDITS).apply(Graph.smallest())
pytestmark = pytest.mark.usefixtures("no_figures")
OWN = """
from pgraph.commands.bench.baselines.method import Method

class Hint(Method):
    async def learn(self, experience):
        self.briefing = f"{len(experience.episodes)} runs. " + await experience.ask("Any tips?")

    def advise(self, situation):
        return "" if situation.episode.steps else "Begin with look_up_order."
"""


def scores(result):
    return {name: each.scores for name, each in result.methods.items()}


@pytest.mark.slow
def test_ten_methods_each_give_their_own_advice_and_resume_for_free():
    model = Scripted(desk)
    result = run(model, methods="all")
    methods, seen = result.methods, "\n".join(text_of(body) for body in model.requests if body["tools"])
    assert list(methods) == TEN
    for sign in ("Summary:", "matching steps", "Insight:", "Guideline:", "Workflow:", "Rule:", "Be careful."):
        assert sign in seen
    assert [name for name, each in methods.items() if each.score <= methods["react"].score] == ["react", "guide-only"]
    assert all(each.scores.keys() == methods["react"].scores.keys() for each in methods.values())
    ((name, note),) = [(name, note) for name, each in methods.items() for note in each.notes]
    assert name == "pgraph" and "bytes" in note
    calls = {name: each.training.calls for name, each in methods.items()}
    assert calls["react"] == calls["guide-only"] == 0 < calls["rap"] == calls["knowagent"] - 1 < calls["pgraph"]
    assert (sum(result.calls.values()), result.test_looks, result.tables[0].floor) == (len(model.requests), 1, 0)
    assert load_graph("out").parts == GRAPH.parts
    with read_database(Path("out")) as db:
        assert type(result).model_validate(Records(db).get("result")) == result

    again = Scripted(desk)
    assert run(again, methods="all") == result
    assert run(again, methods="rap,pgraph").test_looks == 1
    assert not again.requests
    assert run(again, methods="react,local-raw").test_looks == 2


@pytest.mark.slow
def test_learning_sees_only_training_tasks_and_ends_before_the_test():
    model = Scripted(desk)
    tested = {task.replace("ticket-", "Ticket ") for task in run(model, methods="all").methods["react"].scores}
    is_test = [any(name in text_of(body) for name in tested) for body in model.requests]
    is_learning = ["# Trajectories" in text_of(body) for body in model.requests]
    assert any(is_learning)
    assert not any(is_learning[is_test.index(True) :])


@pytest.mark.slow
def test_a_given_graph_is_used_as_it_is_and_baselines_learn_from_react():
    save_graph(GRAPH, "given.yaml")
    model = Scripted(desk)
    result = run(model, graph="given.yaml", rounds=0, methods="react,rap,pgraph,ablations,strict")
    methods = result.methods
    assert "refiner" not in result.calls
    assert result.tables[0].learned_from == "6 trajectories of ReAct"
    assert methods["pgraph"].training.calls == 0
    assert methods["strict"].score == methods["pgraph"].score > methods["react"].score
    assert methods["whole-raw"].tokens > methods["local-raw"].tokens
    assert [name for name, each in methods.items() if "guide" in each.usage] == ["whole-generated", "local-generated"]
    assert methods["whole-generated"].usage["guide"].tokens > methods["local-generated"].usage["guide"].tokens


@pytest.mark.slow
def test_advice_keeps_to_its_tokens_and_learning_to_its_calls():
    class Wordy(Method):
        briefing = "§" * 200

        def advise(self, situation):
            return "§" * 5000

    model = Scripted(desk)
    result = run(model, methods=[Wordy, "memorybank", "rap"], advice_tokens=100, learning_calls=2)
    assert max(text_of(body).count("§") for body in model.requests) == 300
    assert result.methods["memorybank"].training.calls == result.methods["rap"].training.calls + 2


@pytest.mark.parametrize(("protocol", "asked"), [("default", "three sentences"), ("paper", "detailed enough")])
def test_the_guide_with_no_graph_knows_and_may_say_as_much_as_the_graphs(protocol, asked):
    env = Environment(tasks=[{"input": "Ticket 1", "facts": {"tier": "gold"}}], score=lambda task, episode: 1)
    model = Scripted(lambda body: call("finish") if body["tools"] else say("Finish."))
    run(model, env=env, methods="guide-only", protocol=protocol, split=(0, 0, 1), rounds=0)
    prompt = text_of(model.requests[0])
    assert asked in prompt and 'Known: {"tier":"gold"}' in prompt


@pytest.mark.slow
def test_a_baseline_that_learned_nothing_says_so():
    result = run(Scripted(lambda body: desk(body) if body["tools"] else say("Hm.")), methods="react,awm")
    assert result.methods["awm"].notes == (
        "unreadable replies while learning: 1",
        "it gave no advice, so this is ReAct",
    )


@pytest.mark.slow
def test_no_method_breaks_where_every_training_episode_fails():
    def hopeless(body):
        return call("refund") if body["tools"] else desk(body)

    assert {each.score for each in run(Scripted(hopeless), methods="all", max_steps=2).methods.values()} == {0}


@pytest.mark.slow
def test_repeats_draw_afresh():
    coin = random.Random(0)
    model = Scripted(lambda _: call(coin.choice(["finish", "look_up_order"])))
    react = run(model, methods="react", repeats=3, concurrency=1).methods["react"]
    assert list(react.pass_hat) == [1, 2, 3]
    assert any(len(set(each)) > 1 for each in react.scores.values())


@pytest.mark.slow
def test_one_budget_covers_all_models_and_a_larger_one_finishes():
    def study(**settings):
        models = [Scripted(desk, "one"), Scripted(desk, "two")]
        try:
            return run(models=models, **settings), sum(len(model.requests) for model in models)
        except Stopped as stop:
            return stop.result, sum(len(model.requests) for model in models)

    whole, needed = study(out="whole")
    stopped, first = study(max_calls=needed * 3 // 4)
    assert (stopped.status, sum(stopped.calls.values())) == ("stopped", first)
    assert needed // 2 < first <= needed * 3 // 4
    resumed, second = study(max_calls=2 * needed)
    assert (scores(resumed), first + second) == (scores(whole), needed)
    assert list(resumed.methods) == [f"order-desk/{m}/{name}" for m in ("one", "two") for name in ("react", "pgraph")]
    assert str(resumed.overall["pgraph"]) == "2/0/0"


def test_the_judge_and_user_are_the_same_for_every_model():
    runs = plan_study("order-desk", {"models": "openai/a,openai/b,openai/b", "user_model": "openai/u"}).runs
    settings = [run.experiment.settings for run in runs]
    assert [each.model_for("guide").name for each in settings] == ["openai/a", "openai/b", "openai/b"]
    assert {(each.model_for("judge").name, each.model_for("user").name) for each in settings} == {
        ("openai/a", "openai/u")
    }
    assert len({run.folder for run in runs}) == 3


@pytest.mark.parametrize("given", [{"model": "openai/mine"}, {"models": "openai/mine"}])
@pytest.mark.parametrize("line", ["model: openai/theirs", "models: [openai/theirs, openai/other]"])
def test_the_callers_model_replaces_the_files_in_every_role(given, line):
    Path("e.yaml").write_text(f"env: order-desk\n{line}")
    (run,) = plan_study("e.yaml", given).runs
    assert {run.experiment.settings.model_for(role).name for role in ("solver", "judge", "user")} == {"openai/mine"}


@pytest.mark.slow
def test_variants_join_the_table():
    variants = {"fixed": {"graph": GRAPH, "rounds": 0}, "once": {"once": True}}
    (table,) = run(methods="react", variants=variants, rounds=3).tables
    assert list(table.methods) == ["react", "fixed", "once"]
    assert table.methods["fixed"].against_react.diff == table.methods["once"].against_react.diff > 0
    assert {name: len(rounds) for name, rounds in table.rounds.items()} == {"once": 1}


@pytest.mark.slow
def test_an_estimate_calls_nothing_and_is_near_the_truth():
    model = Scripted(desk, price=Price(1, 2))
    estimate = run(model, methods="all", estimate_only=True).estimate
    assert (model.requests, Path("out").exists()) == ([], False)
    assert estimate.usd > 0
    assert 0.5 < estimate.calls / sum(run(model, methods="all").calls.values()) < 2


@pytest.mark.slow
def test_no_test_leaves_the_split_sealed():
    sealed, opened = run(test=False), run()
    assert (sealed.tables[0].split, sealed.test_looks, opened.test_looks) == ("validation", 0, 1)
    assert not sealed.methods["react"].scores.keys() & opened.methods["react"].scores.keys()


@pytest.mark.slow
def test_a_failing_model_is_an_error_and_keeps_what_was_finished():
    def refusing(body):
        if not body["tools"]:
            raise Refused("wrong key")
        return desk(body)

    with pytest.raises(InputError, match="guide model") as failure:
        run(Scripted(refusing), methods="react,guide-only")
    assert list(failure.value.result.methods) == ["react"]


@pytest.mark.slow
def test_another_runs_folder_is_left_alone():
    before = run().files[0].read_text()
    for changed in ({"seed": 1}, {"models": [Scripted(desk)]}):
        with pytest.raises(InputError, match="holds a run that differs"):
            run(**changed)
    with pytest.raises(InputError, match="write over its starting graph"):
        run(graph="out")
    assert Path("out/bench.md").read_text() == before


@pytest.mark.slow
def test_an_own_method_from_the_command_line(cli, serve):
    Path("mine.py").write_text(OWN)
    server = serve(desk)
    command = ["bench", "order-desk", "--methods", "react,mine.py:Hint", "--split", "3,0,4", "--rounds", 0]
    command += ["--model", "openai/x", "--api-base", server.url, "--out", "out"]
    methods = json.loads(cli(*command, "--json").stdout)["methods"]
    assert methods["Hint"]["score"] > methods["react"]["score"]
    assert {"score", "interval", "tokens"} <= methods["Hint"].keys()
    assert "3 runs. Be careful." in server.requests[-1]["messages"][0]["content"]

    Path("mine.py").write_text(OWN.replace("Begin with look_up_order.", "Go."))
    shown = cli(*command).stdout
    assert re.search(r"Hint +react +\+0\.00", shown)
    assert "Looks at the test split: 2." in shown

    Path("mine.py").write_text(OWN.replace("situation.episode", "situation.nothing"))
    failed = cli(*command)
    assert failed.exit_code == 2
    assert re.search(r"The method 'Hint' failed: AttributeError.*mine\.py:9", failed.stderr)


@pytest.mark.parametrize(
    ("arguments", "file", "message"),
    [
        (["--methods", "expell"], "env: order-desk", "Did you mean 'expel'"),
        (["--methods", "absent.py:X"], "env: order-desk", "absent.py: No such file"),
        (["--methods", "e.py"], "env: order-desk", "add :Name"),
        (["--methods", ","], "env: order-desk", "at least one method"),
        (["--repeats", "0"], "env: order-desk", "repeats"),
        (["--graph", "expert"], "env: order-desk", "no expert graph"),
        (["--only", "orderdesk"], "envs: [order-desk]", "Did you mean 'order-desk'"),
        (["--split", "0,2,2", "--rounds", "0", "--methods", "rap"], "env: order-desk", "nothing to learn from"),
        ([], "methods: all", "as `env`, or several as `envs`"),
        ([], "env: order-desk\nrepeat: 2", "e.yaml:2: repeat: unknown key"),
        ([], "envs: {order-desk: {sead: 1}}", "for order-desk: sead"),
        ([], "envs: {order-desk: {max_calls: 1}}", "holds for the whole comparison"),
        ([], "env: order-desk\nvariants: {a: {seed: 1}}", "`seed` is none of"),
        ([], "env: order-desk\nvariants: {react: {rounds: 1}}", "has that name already"),
    ],
)
def test_bad_input(cli, arguments, file, message):
    Path("e.yaml").write_text(file)
    failed = cli("bench", "e.yaml", *arguments)
    assert failed.exit_code == 2
    assert message in failed.stderr
    assert not Path("runs").exists()


def test_evolve_sends_a_comparison_to_bench(cli):
    Path("e.yaml").write_text("env: order-desk\nmethods: all")
    assert "e.yaml:2: `methods` is for comparisons" in cli("evolve", "e.yaml").stderr


def awkward(**settings):
    class Named(Method):
        name = "=SUM(1)|<b>_$x^$\\input{a}%"
        briefing = RULE

    env = replace(order_desk.environment(Wanted(split=SMALL["split"])), name="@desk & [co]--")
    return run(env=env, methods=["react", Named], **settings), Named.name


def test_names_stay_text_in_every_table():
    result, name = awkward()
    with Path("out/bench.csv").open() as file:
        _, row = csv.DictReader(file)
    assert (row["env"], row["method"]) == ("'@desk & [co]--", f"'{name}")
    assert float(row["vs_react_diff"]) == result.methods[name].against_react.diff
    assert r"| =SUM(1)\|\<b\>\_\$x^\$\\input{a}% |" in Path("out/bench.md").read_text()
    escaped = r"\textless{}b\textgreater{}\_\$x\textasciicircum{}\$\textbackslash{}input\{a\}\% &"
    tex = Path("out/bench.tex").read_text()
    assert escaped in tex and "{[}co]-{}-" in tex


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [None, [0, 1]])
def test_figures(seeds, figures):
    from matplotlib import image

    result, _ = awkward(horizon=12, seeds=seeds)
    drawn = [file for file in result.files if file.suffix == ".png"]
    assert [file.stem for file in drawn] == ["score-tokens", "score-all-tokens", "survival", "differences"]
    assert all(image.imread(file).std() > 0.05 for file in drawn)
