"""`ablate`: what each edge is worth, and what pruning may take."""

import json
import random
import re
import shutil
import sqlite3
from contextlib import closing
from functools import partial, wraps
from pathlib import Path

import pytest

import pgraph
from tests.support.chats import anthropic
from tests.support.parcels import HELPFUL, all_roles, edges, environment, evolve, solve, tasks
from tests.support.scripted import Scripted, call, called, say, text_of

pytestmark = pytest.mark.slow

LOST, LATE = {"when": 'state == "lost"'}, {"when": 'state == "late"'}
STEM = [("Start", "track"), ("resend", "End"), ("apologise", "End")]
RULES = [("track", "resend", LOST), ("track", "apologise", LATE)]
TOOLS = ("track", "resend", "apologise")


def graph_of(*pairs, auto=False, **changes):
    """A name that is no tool's is a state. `changes` has further fields, by node."""
    names = dict.fromkeys(name for pair in pairs for name in pair[:2])
    kinds = {name: {"auto": auto} if name in TOOLS else {"type": "STATE"} for name in names}
    nodes = [{"id": name, **kind, **changes.get(name, {})} for name, kind in kinds.items()]
    return pgraph.Graph.model_validate({"nodes": nodes, "edges": edges(*pairs)})


def parcels(validation=12, **changes):
    """The parcel is a fact, so that a graph can run with no model."""
    splits = {"train": tasks("train", 8), "validation": tasks("validation", validation), "test": tasks("test", 4)}
    for task in (task for split in splits.values() for task in split):
        task["facts"] = {"parcel": task["input"].split()[2]}
    return environment(tasks=splits, **changes)


def ablate(source, env=None, **options):
    return pgraph.ablate(source, env=env or parcels(), **{"model": "none", "progress": False} | options)


def verdicts(result):
    return {str(each.edge): each.verdict for each in result.edges}


def dump(folder):
    with closing(sqlite3.connect(f"{folder}/run.db")) as db:
        return list(db.iterdump()), Path(folder, "graph.yaml").read_text()


def test_a_run_is_ablated_on_validation_alone_and_stays_as_it_was():
    env, script = parcels(), all_roles(HELPFUL)
    first, _ = evolve(env=env, script=script)
    before, model = dump("run"), Scripted(script)
    result = ablate("run", env, model=model)

    rule = result.edges[1]
    assert (str(rule.edge), rule.verdict, rule.diff) == ('track -> resend when state == "lost"', "helps", -0.5)
    assert (rule.used, rule.worse, rule.cuts_off) == (6, 6, ["resend"])
    assert rule.interval[0] < -0.5 < rule.interval[1] < 0
    assert (result.edges[3].strands, result.edges[3].changed) == (["resend"], 6)
    assert {re.search(r"Where is ([A-Z]+)", text_of(body))[1] for body in model.requests} == {"VALIDATION"}
    assert sum(used.calls for used in result.usage.values()) == len(model.requests)

    assert dump("run") == before
    again, unasked = evolve(env=env, script=script)
    assert (again.model_dump(), unasked.requests) == (first.model_dump(), [])
    unasked = Scripted(script)
    assert (ablate("run", env, model=unasked), unasked.requests) == (result, [])


def test_an_edge_that_no_episode_touched_costs_nothing():
    def paid(*more):
        result = ablate(graph_of(*STEM, *RULES, *more), model=Scripted(solve))
        return result.usage["solver"].calls, result.edges[-1]

    (calls, _), (with_error_edge, worth) = paid(), paid(("track", "End", {"on_error": True}))
    assert with_error_edge == calls
    assert (worth.verdict, worth.used, worth.changed, worth.tokens) == ("not exercised", 0, 0, 0)


@pytest.mark.parametrize("protocol", ["default", "paper"])
def test_the_whole_graphs_episodes_are_replayed_from_the_run(protocol):
    env, script = parcels(), all_roles(HELPFUL)
    run, _ = evolve(env=env, script=script, protocol=protocol)
    with pytest.raises(pgraph.Stopped) as stop:
        ablate("run", env, model=Scripted(script), max_calls=0)
    assert stop.value.result.usage == {}
    scores = [each["score"] for each in pgraph.episodes("run/ablation")]
    assert (len(scores), sum(scores) / 12) == (12, run.validation)


def test_of_two_edges_that_stand_in_for_each_other_one_stays():
    twins = [("track", "resend", LOST | {"guidance": text}) for text in ("It is gone.", "Send another.")]
    graph = graph_of(*STEM, *twins, RULES[1])
    env = parcels(tools=[pgraph.tool(wraps(each)(partial(each)), effect="read") for each in parcels().tools])
    result = ablate(graph, env, model=Scripted(solve), prune="pruned.yaml", margin=0.3)
    assert [each.verdict for each in result.edges[3:5]] == ["no effect", "no effect"]
    pruned = pgraph.load_graph("pruned.yaml")
    assert [edge.guidance for edge in pruned.edges if edge.target == "resend"] == ["Send another."]
    assert result.pruned.kept[5] == "episodes change when it goes along with the others"
    assert result.pruned.kept[1] == "no way would lead to an end"
    assert result.pruned.kept[2] == "no way would lead from resend to an end"
    assert (result.pruned.nodes, result.pruned.validation) == (["apologise"], 1)
    assert "removed the node apologise" in str(result)
    assert (pruned.origin["pruned_from"], len(pruned.origin["seen"].split())) == (graph.digest, 12)


@pytest.mark.parametrize(("count", "verdict", "left"), [(12, "unclear", 6), (72, "no effect", 5)])
def test_a_wide_interval_is_no_evidence_of_nothing(count, verdict, left):
    graph = graph_of(*STEM, *RULES, ("track", "apologise", {"when": "ALWAYS"}))
    result = ablate(graph, parcels(count), prune="pruned.yaml")
    assert (result.edges[4].verdict, result.edges[4].changed) == (verdict, 0)
    assert len(pgraph.load_graph("pruned.yaml").edges) == left
    assert ("--margin 0.05" in str(result)) == (verdict == "unclear")


def test_what_was_not_exercised_stays_with_the_way_to_it():
    check = [("track", "check", LOST), ("check", "End", {"when": 'parcel == "stolen"'}), ("check", "resend")]
    graph = graph_of(*STEM, *check, *RULES, ("track", "End", {"on_error": True}))
    result = ablate(graph, prune="pruned.yaml", margin=1, out="ablated")
    assert verdicts(result)['track -> check when state == "lost"'] == "no effect"
    assert 'check -> End when parcel == "stolen", which was not exercised' in result.pruned.kept[4]
    assert pgraph.load_graph("pruned.yaml").digest == graph.digest

    result = ablate(graph, prune="pruned.yaml", margin=1, out="ablated", prune_unexercised=True)
    assert (len(result.pruned.edges), result.pruned.validation) == (3, 1)
    assert pgraph.load_graph("pruned.yaml.bak").digest == graph.digest


def test_a_warning_before_a_write_stays_though_it_changed_nothing():
    warning = ("track", "apologise", LATE | {"pitfalls": "Never admit fault."})
    result = ablate(graph_of(*STEM, RULES[0], warning), model=Scripted(solve), prune="pruned.yaml", margin=1)
    assert (result.edges[4].verdict, result.pruned.edges) == ("no effect", [])
    assert "before a write" in result.pruned.kept[5]


def test_a_warning_stays_where_a_reasoning_step_lies_between_it_and_the_write():
    warning = [("track", "think", {"pitfalls": "Never admit fault."}), ("think", "apologise")]
    graph = graph_of(*STEM, RULES[0], *warning, ("track", "apologise"))
    result = ablate(graph, parcels(4), prune="pruned.yaml", margin=1, mode="strict")
    assert (result.edges[4].verdict, result.pruned.edges) == ("no effect", [])
    assert "before a write" in result.pruned.kept[5]


def test_a_rule_that_holds_a_write_back_stays_though_another_covers_it_on_these_tasks():
    rules = [("track", "End", LATE), ("track", "End", {"when": 'parcel[-1] in "02468"'}), ("track", "resend")]
    result = ablate(graph_of(*STEM[:2], *rules), parcels(4), prune="pruned.yaml", margin=1, prune_unexercised=True)
    assert result.edges[2].verdict == "no effect"
    assert "away from a write" in result.pruned.kept[3]


def test_other_arguments_for_the_same_score_are_not_nothing():
    ways = [("Start", "own"), ("Start", "other"), ("own", "End"), ("other", "End")]
    graph = graph_of(*ways, own={"action": "track(parcel)"}, other={"action": "track('A1')"})
    first = ablate(graph, parcels(4, score=lambda task, episode: 1), margin=1).edges[0]
    assert (first.verdict, first.rerouted) == ("unclear", 4)


def test_an_edge_that_sways_the_solver_without_being_taken_was_exercised():
    def swayed(body):
        if len(called(body)) == 1:
            return call("resend" if "Hurry" in text_of(body) else "apologise")
        return say("Done.") if called(body) else solve(body)

    graph = graph_of(("Start", "track"), ("track", "again", {"guidance": "Hurry."}), again={"action": "track"})
    worth = ablate(graph, parcels(4), model=Scripted(swayed)).edges[1]
    assert (worth.used, worth.better, worth.worse, worth.verdict) == (0, 2, 2, "unclear")


def test_real_writes_are_repeated_only_with_consent():
    env, graph = parcels(2, simulated=False, allow_writes=TOOLS), graph_of(*STEM, *RULES)
    with pytest.raises(pgraph.InputError, match=r"at least 12 episodes.*--repeat-writes"):
        ablate(graph, env, out="ablated")
    assert ablate(graph, env, out="ablated", estimate_only=True).status == "estimated"
    assert not Path("ablated").exists()
    assert ablate(graph, env, out="ablated", repeat_writes=True).validation == 1


@pytest.mark.parametrize("seeds", [{"seed": 3}, {"seed": 1, "split_seed": 3}])
def test_a_graph_file_is_ablated_under_the_seeds_that_made_it(seeds):
    env, split = parcels(), (4, 4, 12)
    env = environment(tasks=[task for each in env.tasks.values() for task in each])
    graph = graph_of(*STEM, *RULES).replace(origin={"procedure": "Track it first."})
    pgraph.evolve(env, model="none", graph=graph, rounds=0, test=False, split=split, out="run", progress=False, **seeds)
    ablate("run", env, prune="pruned.yaml")
    assert pgraph.load_graph("pruned.yaml").origin["procedure"] == "Track it first."

    def tasks_in(folder):
        return {each["task"] for each in pgraph.episodes(folder)}

    for file in ("run/graph.yaml", "pruned.yaml"):
        assert tasks_in(ablate(file, env, split=split).out) == tasks_in("run")
    assert tasks_in(ablate("pruned.yaml", env, split=split, seed=0).out) != tasks_in("run")


def test_a_step_that_the_scorer_does_not_see_is_not_nothing():
    graph = graph_of(("Start", "track"), ("Start", "resend"), ("track", "resend"), ("resend", "End"))
    result = ablate(graph, parcels(score=lambda task, episode: "resend" in episode.tools), prune="p.yaml", margin=1)
    assert (result.edges[0].verdict, result.edges[0].diff, result.edges[0].rerouted) == ("unclear", 0, 12)
    assert result.pruned.edges == []


def test_an_edge_that_only_spares_the_solver_saves_tokens():
    result = ablate(graph_of(*STEM, *RULES, auto=True), model=Scripted(solve), prune="pruned.yaml", margin=1)
    assert (result.edges[4].verdict, result.edges[4].diff) == ("saves tokens", 0)
    assert result.edges[4].tokens > 0
    assert result.edges[4].edge in pgraph.load_graph("pruned.yaml").edges


def test_a_node_that_loses_its_last_edge_does_not_become_an_end():
    result = ablate(graph_of(("Start", "track"), ("track", "resend")), parcels(score=lambda _, e: e.status == "done"))
    assert (result.edges[1].diff, result.edges[1].strands) == (-1, ["Start", "track"])


def test_a_strict_graph_may_ask_a_model_at_its_forks():
    def choose(body):
        return call("resend" if "lost" in text_of(body).replace("It was lost", "") else "apologise")

    fork = [("track", "resend", {"condition": "It was lost"}), ("track", "apologise", {"condition": "It is slow"})]
    result = ablate(graph_of(*STEM, *fork), model=Scripted(choose), mode="strict")
    assert (result.validation, result.edges[3].diff, result.edges[3].used) == (1, -0.5, 6)
    assert result.edges[3].tokens < 0


@pytest.mark.parametrize("easy", [0, 8])
def test_a_lucky_draw_is_not_taken_for_the_worth_of_an_edge(easy):
    """The solver ignores advice and tosses a coin, which fell right every time while the run was validating.

    On the first `easy` tasks it is always right, so that the first episodes to be drawn again all repeat.
    """
    coin, luck = random.Random(1), {"lasts": True, "easy": []}

    class Tossing(Scripted):
        async def complete(self, request):
            self.script = toss
            return await super().complete(request)

    def toss(body):
        if len(called(body)) != 1:
            return solve({**body, "messages": [*body["messages"], {"content": ""}]})
        right = "resend" if "lost" in body["messages"][3]["content"] else "apologise"
        is_easy = body["messages"][1]["content"].split()[2] in luck["easy"]
        return call(right if luck["lasts"] or is_easy else coin.choice(["resend", "apologise"]))

    env, model = parcels(40), Tossing(None)
    run = pgraph.evolve(env, model=model, graph=graph_of(*STEM, *RULES), rounds=0, test=False, out="run", concurrency=1)
    luck.update(lasts=False, easy=[each["facts"]["parcel"] for each in pgraph.episodes("run")][:easy])
    result = ablate("run", env, model=model)
    assert run.validation == 1
    assert all(each["score"] == 1 for each in pgraph.episodes("run/ablation", stage="validate whole graph"))
    assert 0.3 < result.validation < 0.8
    assert result.chance.episodes == 40 > result.chance.differed > 0
    assert any(each.diff for each in result.edges)
    assert set(verdicts(result).values()) == {"unclear"}
    assert "may be luck" in str(result)


def test_chance_is_noticed_where_only_a_smaller_graph_asks_the_solver():
    coin = random.Random(0)

    def toss(body):
        return call(coin.choice(["resend", "apologise"])) if len(called(body)) == 1 else solve(body)

    graph = graph_of(*STEM, *RULES, auto=True, End={"auto": True})
    result = ablate(graph, parcels(tools=[*parcels().tools, finish]), model=Scripted(toss))
    assert result.chance.differed
    assert not {"helps here", "harms here"} & set(verdicts(result).values())


def finish() -> str:
    """End the task."""
    return "done"


def test_your_own_agent_is_ablated():
    def agent(task, guide):
        made = [("track", {"state": "lost" if int(task.input[-1]) % 2 else "late"})]
        made.append(("resend" if "call resend" in guide.advise(anthropic(made, task.input)) else "apologise", "ok"))
        return anthropic(made, task.input, "Done."), made[1][0] == task.answer

    env = pgraph.Environment(tasks=parcels().tasks, tools=list(TOOLS), agent=agent, simulated=True)
    pgraph.evolve(env, graph=graph_of(*STEM, *RULES), rounds=0, test=False, out="run", progress=False)
    result = ablate("run", env, model=None)
    assert result.estimate.calls > 0
    assert (result.validation, result.edges[3].verdict, result.edges[3].used) == (1, "helps", 6)


def test_replies_that_the_run_took_from_another_are_replayed_too(cli, serve):
    Path("task.py").write_text("from tests.support.parcels import environment\n\nenv = environment()\n")
    server = serve(all_roles(HELPFUL))
    models = ["--model", "openai/solver", "--refiner-model", "openai/refiner", "--api-base", server.url]
    assert cli("evolve", "task.py:env", *models, "--out", "first").exit_code == 0
    assert cli("evolve", "task.py:env", *models, "--out", "run", "--reuse", "first").exit_code == 0
    assert cli("ablate", "run", "--max-calls", 0).exit_code == 3
    assert [each["score"] for each in pgraph.episodes("run/ablation")] == [1] * 6


def test_a_budget_stops_it_and_it_resumes_to_the_same_result():
    graph, options = graph_of(*STEM, *RULES), {"concurrency": 1, "prune": "pruned.yaml"}
    model = Scripted(solve)
    with pytest.raises(pgraph.Stopped, match="max-calls 130") as stop:
        ablate(graph, model=model, out="cut", max_calls=130, **options)
    assert len(model.requests) == 130
    assert 0 < stop.value.result.unmeasured == 5 - len(stop.value.result.edges) < 5
    assert not Path("pruned.yaml").exists()
    resumed, whole = (ablate(graph, model=Scripted(solve), out=out, **options) for out in ("cut", "whole"))
    assert (resumed.edges, resumed.usage) == (whole.edges, whole.usage)


def test_an_estimate_asks_nothing_writes_nothing_and_is_near():
    env, script = parcels(), all_roles(HELPFUL)
    evolve(env=env, script=script, price=(1, 2))
    model = Scripted(script)
    estimate = ablate("run", env, model=model, estimate_only=True).estimate
    assert (model.requests, Path("run/ablation").exists()) == ([], False)
    paid = ablate("run", env, model=model).usage["solver"]
    assert 0.5 < estimate.calls / paid.calls < 2
    assert 0.5 < estimate.usd / paid.usd < 2


def test_an_estimate_counts_the_judge_of_a_graph_that_runs_alone():
    class Judged(pgraph.World):
        def tools(self):
            return parcels().tools

        async def score(self, episode):
            await self.ask("judge", pgraph.Request([{"role": "user", "content": str(episode.tools)}]))
            return 1

    env = pgraph.Environment(tasks=parcels(4).tasks, world=Judged, roles=["judge"], simulated=True)
    judge = Scripted(lambda body: say("Fine."))
    graph = graph_of(*STEM, *RULES)
    pgraph.evolve(env, model="none", judge_model=judge, graph=graph, rounds=0, test=False, out="run", progress=False)
    result = ablate("run", env, judge_model=judge)
    assert 0.3 < result.estimate.calls / result.usage["judge"].calls < 3


def test_a_run_of_the_first_format_is_ablated_and_left_in_that_format():
    shutil.copytree(Path(__file__).parents[1] / "store" / "format_1", ".", dirs_exist_ok=True)
    env = environment(tasks={split: tasks(split, 2) for split in ("train", "validation", "test")})
    for run in ("evolve", "bench"):
        before = Path(run, "run.db").read_bytes()
        result = ablate(run, env, model=Scripted(solve), prune=f"{run}.yaml")
        assert (result.n, result.validation, result.edges[1].verdict) == (2, 1, "helps here")
        assert len(pgraph.load_graph(f"{run}.yaml").origin["seen"].split()) == 4
        assert pgraph.show(run).runs[0].ablation == result
        assert Path(run, "run.db").read_bytes() == before


def test_the_ablation_of_an_earlier_graph_is_not_shown_for_a_later_one():
    env, script = parcels(), all_roles({"add_edges": []}, HELPFUL)
    evolve(env=env, script=script)
    ablate("run", env, model=Scripted(script))
    evolve(env=env, script=script, rounds=2)
    assert pgraph.show("run").runs[0].ablation is None
    assert len(ablate("run", env, model=Scripted(script)).edges) == 5


@pytest.mark.parametrize("seed", range(12))
def test_a_pruned_graph_never_scores_lower_on_validation(seed):
    draw, env = random.Random(seed), parcels(4)
    whens = [{}, LOST, LATE, {"when": "ALWAYS"}, {"when": 'state == "rare"'}, {"on_error": True}]
    more = [
        (draw.choice(["Start", "track", "track", "think"]), draw.choice([*TOOLS, "think", "End"]), draw.choice(whens))
        for _ in range(3)
    ]
    pairs = [*STEM, *RULES, draw.choice(RULES), *more]
    draw.shuffle(pairs)
    graph, model = graph_of(*pairs), Scripted(all_roles()) if seed % 2 else "none"
    result = ablate(graph, env, model=model, prune="pruned.yaml", margin=1, prune_unexercised=seed % 3 > 0)

    def score(graph):
        return pgraph.evolve(env, model=model, graph=graph, rounds=0, test=False, progress=False).validation

    pruned = pgraph.load_graph("pruned.yaml")
    assert score(pruned) == result.pruned.validation >= score(graph)
    assert len(pruned.edges) + len(result.pruned.edges) == len(graph.edges)


def test_the_command(cli):
    assert cli("evolve", "order-desk", "--model", "none", "--split", "24,8,4", "--out", "run").exit_code == 0
    assert cli("ablate", "run", "--estimate").stdout == "Estimate: no model call.\n"
    found = json.loads(cli("ablate", "run", "--prune", "pruned.json", "--json").stdout)
    assert (found["status"], found["n"], found["edges"][0]["verdict"]) == ("finished", 8, "helps")
    assert pgraph.load_graph("pruned.json").origin["run"] == "run"
    assert json.loads(cli("show", "run", "--json").stdout)["runs"][0]["ablation"] == found
    assert all("Without the edge" in cli("show", folder).stdout for folder in ("run", "run/ablation"))

    of_file = cli("ablate", "run/graph.yaml", "--env", "order-desk", "--model", "none", "--split", "24,8,4", "--json")
    assert json.loads(of_file.stdout)["edges"] == found["edges"]

    before = dump("run")
    for arguments, cause in {
        "run --seed 1": "not the run's tasks",
        "run --out run": "an --out of its own",
        "run --prune run/graph.yaml": "would replace what it comes from",
        "run --prune run/run.db": "ends in .yaml or .json",
        "run --prune-unexercised": "needs --prune",
        "run --margin -1": "margin",
        "run --set test=true": "'test' is no setting of ablate",
        f"run --out {'a' * 300}": "too long",
        f"run --prune {'a' * 300}.yaml": "too long",
        f"{'a' * 300} --env order-desk": "too long",
        "run/ablation": "holds an ablation",
        "run/graph.yaml": "needs --env",
        "missing.yaml --env order-desk": "missing.yaml",
        "run/graph.yaml --env order-desk --split 4,0,4": "validation split is empty",
    }.items():
        refused = cli("ablate", *arguments.split())
        assert (refused.exit_code, cause in refused.stderr) == (2, True), refused.stderr
    assert dump("run") == before


def test_settings_that_only_advise_cannot_prune_automatic_steps_away():
    graph = graph_of(*STEM, *RULES, auto=True)
    pgraph.evolve(parcels(), model=Scripted(solve), graph=graph, rounds=0, test=False, out="run", progress=False)
    for source in (graph, "run"):
        with pytest.raises(pgraph.InputError, match="would lose them"):
            ablate(source, model=Scripted(solve), advice_only=True, prune="pruned.yaml")


def test_the_edges_of_a_procedure_are_measured_and_pruned():
    inner = graph_of(*STEM, *RULES, ("track", "apologise", {"when": "ALWAYS"}), auto=True)
    procedures = {"handle": {"nodes": inner.nodes, "edges": inner.edges}}
    graph = graph_of(("Start", "work"), ("work", "End"), work={"run": "handle()"}).replace(procedures=procedures)
    result = ablate(graph, parcels(40), margin=0.2, prune="pruned.yaml", prune_unexercised=True)
    rule = result.edges[5]
    assert (rule.edge.source, rule.verdict, rule.used, rule.cuts_off) == (
        "handle/track",
        "helps",
        20,
        ["handle/resend"],
    )
    assert result.edges[3].strands == ["handle/resend"]
    assert len(pgraph.load_graph("pruned.yaml").procedures["handle"].edges) == len(inner.edges) - 1
