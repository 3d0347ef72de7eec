"""A user's own refiner, gate, adviser and listener, through `evolve` and `bench`."""

import json
import random
from pathlib import Path

import pytest

import pgraph
from pgraph.display.inspection.folder import open_folder
from tests.support.parcels import HARMFUL, HELPFUL, all_roles, decisions, edges, environment, evolve, prompts
from tests.support.scripted import Scripted

EXAMPLES = Path(__file__).parents[2] / "examples" / "extending"


class Plain(pgraph.Refiner):
    def propose(self, evidence):
        return pgraph.Edits(**HELPFUL)


class Asking(pgraph.Refiner):
    async def propose(self, evidence):
        prompt = f"This is round {evidence.number}. Give add_edges for {[tool.name for tool in evidence.tools]}."
        reply = await evidence.ask(pgraph.Request([{"role": "user", "content": prompt}]))
        return pgraph.Edits(**json.loads(reply.text))


class Racing(pgraph.Refiner):
    def propose(self, evidence):
        invalid = pgraph.Edits(delete_nodes=["End"])
        assert "No path" in evidence.objection(invalid) and evidence.drafts == 1
        return [invalid, pgraph.Edits(**HARMFUL), pgraph.Edits(**HELPFUL)]


@pytest.mark.slow
@pytest.mark.parametrize(("refiner", "calls"), [(Plain(), 0), (Plain, 0), (Asking(), 1), (Racing(), 0)])
def test_a_refiner_is_one_method(refiner, calls, cli):
    result, _ = evolve(HELPFUL, refiner=refiner)
    assert (decisions(result), result.test.graph, result.calls["refiner"]) == (["accepted"], 1, calls)
    assert result.retained.origin["refiner"] == getattr(refiner, "__name__", type(refiner).__name__)
    assert cli("report", "run").exit_code == 0


def test_a_refiners_calls_are_capped_and_the_cap_holds_after_a_resume():
    for _ in range(2):
        result, _ = evolve(HARMFUL, HARMFUL, HELPFUL, refiner=Asking(), max_refiner_calls=2, revisions=0)
        assert (len(result.rounds), result.calls["refiner"], result.status) == (2, 2, "finished")


@pytest.mark.slow
def test_a_refiner_that_draws_at_random_resumes_with_the_proposals_that_it_made():
    class Drawing(pgraph.Refiner):
        def propose(self, evidence):
            return pgraph.Edits(add_edges=edges(("Start", "End", {"guidance": f"Think of {random.random()}."})))

    first, _ = evolve(refiner=Drawing(), rounds=1)
    assert evolve(refiner=Drawing(), rounds=2)[0].rounds[:1] == first.rounds


@pytest.mark.slow
def test_a_gate_that_decides_otherwise_on_a_resume_rewrites_no_round(monkeypatch):
    class Moody(pgraph.Gate):
        def judge(self, candidate, search):
            return Path("generous").exists()

    first, _ = evolve(HELPFUL, gate=Moody())
    Path("generous").touch()
    with pytest.raises(pgraph.InputError, match="round 1 does not come out as it is stored"):
        evolve(HELPFUL, gate=Moody())
    Path("generous").unlink()
    assert evolve(HELPFUL, gate=Moody())[0] == first


class Demanding(pgraph.Gate):
    async def judge(self, candidate, search):
        return candidate.score >= search.parent.score + 0.6


class Resend(pgraph.Adviser):
    def advise(self, situation):
        knows = "resend" in self.graph.by_id and situation.episode.tools == ["track"]
        return "Next step: call resend." if knows and situation.episode.facts["state"] == "lost" else ""


@pytest.mark.slow
def test_a_gate_and_an_adviser_are_one_method():
    result, _ = evolve(HELPFUL, gate=Demanding())
    assert (decisions(result), result.rounds[0].validation, result.validation) == (["rejected"], 1, 0.5)
    result, model = evolve(HELPFUL, adviser=Resend(), out="advised")
    assert result.test.graph == 1 and not any("call track" in prompt for prompt in prompts(model, "solver"))


@pytest.mark.slow
def test_bench_takes_them_too():
    variants = {"demanding": {"gate": Demanding}, "advised": {"adviser": Resend}}
    model = Scripted(all_roles())
    result = pgraph.bench(environment(), model=model, refiner=Plain(), variants=variants, out="run", progress=False)
    scores = {name: each.score for name, each in result.tables[0].methods.items()}
    assert scores == {"react": 0.5, "pgraph": 1, "demanding": 0.5, "advised": 1}
    assert pgraph.load_graph(result.tables[0].graphs["pgraph"]).origin["refiner"] == "Plain"


class Broken(pgraph.Refiner, pgraph.Gate, pgraph.Listener):
    def propose(self, evidence):
        return {"add_edges": []}

    def judge(self, candidate, search):
        return candidate.scroe

    def on_round(self, round, graph):
        raise OSError("the server is away")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"refiner": Broken()}, "Broken.propose must return pgraph.Edits"),
        ({"gate": Broken()}, r"Broken.judge failed: AttributeError.*test_own_parts.py:\d+"),
        ({"listener": Broken()}, "Broken.on_round failed"),
        ({"gate": Plain()}, "subclass pgraph.Gate"),
        ({"refiner": "mien"}, "'mien' is no refiner"),
        ({"refiner": f"{EXAMPLES}/own_refiner.py:Imitat"}, "Did you mean 'Imitate'"),
        ({"adviser": Resend, "mode": "strict"}, "--mode strict has none"),
        ({"gate": Demanding, "once": True}, "no gate"),
        ({"refiner": Asking, "model": "none"}, "Name one with --refiner-model"),
    ],
)
def test_a_faulty_part_is_named(settings, cause):
    with pytest.raises(pgraph.InputError, match=cause):
        evolve(HELPFUL, **settings)


@pytest.mark.slow
def test_a_listener_hears_each_round_and_episode_once_over_all_starts():
    heard = []

    class Noting(pgraph.Listener):
        def on_round(self, round, graph):
            heard.append((round.number, graph.digest))

        def on_episode(self, episode, purpose):
            heard.append(purpose.phase)

    evolve(HARMFUL, listener=Noting(), test=False)
    result, _ = evolve(HARMFUL, HELPFUL, listener=Noting())
    rounds = [each for each in heard if isinstance(each, tuple)]
    assert rounds == [(1, pgraph.Graph.smallest().digest), (2, result.retained.digest)]
    assert len(heard) - 2 == len(list(pgraph.episodes("run"))) and "test" in heard


def test_the_example_refiner_imitates_the_best_run():
    env = environment(score=lambda task, episode: episode.tools[:1] == ["track"] and episode.steps[0].advice != "")
    graded = environment(score=lambda task, episode: 0.5 + 0.5 * env.score(task, episode))
    result, _ = evolve(env=graded, refiner=f"{EXAMPLES}/own_refiner.py:Imitate")
    assert decisions(result) == ["accepted"]
    assert list(map(str, result.retained.edges)) == ["Start -> track", "track -> apologise", "apologise -> End"]


@pytest.mark.slow
def test_the_example_pool_keeps_a_graph_that_wins_other_tasks_and_reports_the_best():
    def path(tool):
        joined = edges(("Start", "track"), ("track", tool), (tool, "End"))
        return {
            **HELPFUL,
            "delete_nodes": ["track", "resend", "apologise"],
            "add_nodes": [{"id": "track"}, {"id": tool}],
            "add_edges": joined,
        }

    whole = {**HELPFUL, "delete_nodes": ["track"]}
    settings = {"gate": f"{EXAMPLES}/pareto_pool.py:ParetoPool", "revisions": 0}
    env = environment(
        score=lambda task, run: (run.tools == ["track", task.answer]) * (0.6 if task.answer == "resend" else 1)
    )
    result, _ = evolve(path("resend"), path("apologise"), env=env, **settings)
    assert [(each.decision, each.validation) for each in result.rounds] == [("accepted", 0.3), ("rejected", 0.5)]
    assert result.validation == 0.5 and [each.retained for each in pgraph.versions("run").versions] == [
        True,
        False,
        False,
    ]
    assert evolve(path("resend"), path("apologise"), whole, env=env, **settings)[0].validation == 0.8


class Lenient(pgraph.Gate):
    def judge(self, candidate, search):
        return True


@pytest.mark.slow
def test_the_chart_and_benchs_report_follow_the_best_graph_of_a_pool():
    worse = {"delete_nodes": ["resend"]}
    settings = {"gate": Lenient, "rounds": 2, "revisions": 0, "out": "run", "progress": False}
    (table,) = pgraph.bench(environment(), model=Scripted(all_roles(HELPFUL, worse)), **settings).tables
    best, last, closing = table.rounds["pgraph"]
    assert (closing.rewrite, closing.parent) == (True, best.candidate)
    assert (best.decision, best.validation, last.decision, last.validation) == ("accepted", 1, "accepted", 0.5)
    with open_folder(Path("run")) as folder:
        (run,) = folder.runs
        assert run.retained.digest == best.candidate == pgraph.load_graph(table.graphs["pgraph"]).digest
        assert folder.round_scores(run).series[0].points == [(0, 0.5), (1, 1), (2, 1), (3, 1)]


def test_what_a_stopped_run_had_reached_shows_itself():
    with pytest.raises(pgraph.InputError) as stop:
        evolve(refiner=Broken())
    result = stop.value.result
    assert isinstance(result, pgraph.Result) and "Broken.propose" in str(result)
    assert "Broken.propose" in result._repr_html_()


@pytest.mark.parametrize("name", ["own_refiner.py", "pareto_pool.py"])
def test_the_examples_are_short(name):
    assert len((EXAMPLES / name).read_text().splitlines()) < 40


def test_a_misnamed_method_is_named(cli):
    class Misspelt(pgraph.Refiner):
        def propse(self, evidence):
            return pgraph.Edits()

    with pytest.raises(pgraph.InputError, match=r"'Misspelt' needs a method named 'propose'\. Is 'propse' meant"):
        evolve(HELPFUL, refiner=Misspelt)


def test_a_refiner_that_returns_a_graph_is_told_how_to_make_edits_of_it(cli):
    class Whole(pgraph.Refiner):
        def propose(self, evidence):
            return evidence.graph

    with pytest.raises(pgraph.InputError, match=r"Edits\.between\(evidence\.graph"):
        evolve(HELPFUL, refiner=Whole)
