"""The cost benchmark measures what it says, and treats its arms alike."""

import asyncio
from statistics import fmean

import pytest
from click.testing import CliRunner

pytest.importorskip("gepa", reason="the cost benchmark needs the gepa package")


from experiments import order_desk
from experiments.cost import guidance, noise, summary, tokens
from experiments.cost.arms import SETTINGS, opened
from experiments.cost.models import SimulatedGuide, SimulatedSolver, instructions_in
from experiments.cost.procedures import CLAIMS, PROCEDURES, RETURNS
from experiments.cost.proposer import SimulatedProposer, rule_of
from experiments.cost.quick import QuickRunner
from experiments.cost.simulated import Cell, Examiner, simulate
from pgraph import Graph, Request, load_graph
from pgraph.agents.guidance import PaperAdviser, ResolvedAdviser
from pgraph.agents.solver import Solver
from pgraph.commands.bench.baselines.gepa.search import Instructed
from pgraph.core.purpose import Purpose
from pgraph.evolution.history import Round
from pgraph.evolution.parts import Evidence
from pgraph.evolution.refiners.llm.fitting import fit_trajectories
from pgraph.evolution.refiners.llm.paper import PaperRefiner
from pgraph.evolution.refiners.llm.prompt import Assignment
from pgraph.evolution.refiners.llm.refiner import ModelRefiner
from pgraph.evolution.use import GraphUse
from pgraph.graph.checks import reachable
from pgraph.graph.neighbourhood import next_steps
from pgraph.training.prepare import prepare

pytestmark = pytest.mark.slow

REFINERS = {
    "default": ModelRefiner(60_000),
    "advice-only": ModelRefiner(60_000, Assignment(GraphUse(advice_only=True))),
    "paper": PaperRefiner("", 60_000),
}


def played(adviser, count, procedure=RETURNS):
    models = {"solver": SimulatedSolver(procedure, 0), "guide": SimulatedGuide(procedure, 0)}
    experiment = prepare(procedure.environment((count, 1, 1), 0), {"model": models["solver"]})
    with opened(experiment, models) as (run, runner):
        batch = QuickRunner.like(runner, run.budget, procedure).batch
        return experiment.splits.train, asyncio.run(batch(Solver(adviser), experiment.splits.train, Purpose("test")))


def proposed(arm, proposer, tasks, episodes, memory=()):
    evidence = Evidence(1, Graph.smallest(), tasks, episodes, memory, ask=proposer.complete)
    return asyncio.run(REFINERS[arm].propose(evidence))


def rules_of(edits):
    return {rule_of(edge.model_dump()) for edge in edits.add_edges}


def instructions(proposer, episodes):
    prompt = "\n".join(fit_trajectories(episodes, 180_000))
    return asyncio.run(proposer.complete(Request([{"role": "user", "content": prompt}]))).text


def printed(command, *arguments):
    output = CliRunner().invoke(command.main, list(map(str, arguments)), catch_exceptions=False).output
    return [line.strip("| ").split(" | ") for line in output.splitlines() if line.startswith("|")]


@pytest.mark.parametrize("procedure", PROCEDURES.values(), ids=list(PROCEDURES))
def test_the_flawless_proposer_teaches_three_true_rules_in_every_arms_form(procedure):
    tasks, episodes = played(Instructed(""), 20, procedure)
    proposer = SimulatedProposer(procedure, 0, errs=False)
    taught = [rules_of(proposed(arm, proposer, tasks, episodes)) for arm in REFINERS]
    for rules in [*taught, set(instructions_in(instructions(proposer, episodes)))]:
        assert len(rules & set(procedure.rules)) == 3
        assert rules - set(procedure.rules) <= set(procedure.usual_steps(procedure.rules))


@pytest.mark.parametrize("arm", ["advice-only", "paper"])
@pytest.mark.parametrize("errs", [False, True])
def test_no_rejected_proposal_is_made_again_and_untried_lessons_come_first(arm, errs):
    tasks, episodes = played(Instructed(""), 20, CLAIMS)
    memory = []
    for number in range(1, 6):
        edits = proposed(arm, SimulatedProposer(CLAIMS, number, errs), tasks, episodes, memory)
        assert edits not in [each.edits for each in memory]
        memory.append(Round(number=number, decision="rejected", reason="worse", parent="", edits=edits))
    first, second = ({rule for rule in rules_of(each.edits) if rule.fact} for each in memory[:2])
    assert first and not first & second


@pytest.mark.parametrize("arm", [*REFINERS, "gepa"])
def test_the_expected_score_agrees_with_sampled_episodes(arm):
    proposer, (tasks, episodes) = SimulatedProposer(RETURNS, 1), played(Instructed(""), 20)
    if arm == "gepa":
        adviser = Instructed(learned := instructions(proposer, episodes))
    else:
        learned = proposed(arm, proposer, tasks, episodes).apply(Graph.smallest())
        adviser = PaperAdviser(learned) if arm == "paper" else ResolvedAdviser(learned)
    tasks, episodes = played(adviser, 300)
    expected = Examiner(RETURNS, tasks).score(learned)
    assert fmean(episode.score for episode in episodes) == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize("arm", SETTINGS)
def test_the_quick_runner_spends_and_learns_exactly_what_the_full_one_does(arm):
    cell = Cell(arm, "returns", 10, "erring", 0)
    assert simulate(cell) == simulate(cell, quick=False)


def test_finished_runs_are_kept_and_plotted(tmp_path):
    pytest.importorskip("matplotlib", reason="the plot needs matplotlib")
    options = ["--env", "returns", "--arm", "default", "--arm", "paper", "--seeds", 1, "--validation", 5]
    options += ["--out", tmp_path]
    before = printed(tokens, *options, "--plot", tmp_path / "plot.png")
    (tmp_path / "paper" / "returns-5-erring-100.json").write_text("[[0, 0], [9000000, 0.1]]")
    after = printed(tokens, *options)
    assert after[2] == [*before[2][:-1], ">9.00 (1)"] and after[3] == before[3]
    assert (tmp_path / "plot.png").stat().st_size > 5000


def test_a_share_of_runs_that_were_cut_off_is_marked_as_a_bound():
    reached = summary.Cost.to(0.75, [[(0, 0), (1_000_000, 0.8), (2_000_000, 0.9)]])
    short = summary.Cost.to(0.75, [[(0, 0), (4_000_000, 0.7)]])
    assert [summary.share(*pair)[1] for pair in [(reached, short), (short, reached)]] == ["<0.25", ">4.00"]


def test_at_equal_cost_the_default_gate_gains_more_from_blind_edits_than_the_papers():
    default, paper = (
        fmean(asyncio.run(noise.trial(gate, seed, 0.25)) for seed in range(20)) for gate in ("default", "paper")
    )
    assert default > paper + 0.05 and paper > 0


def test_the_airline_graph_offers_every_write_once_the_customer_has_answered():
    graph = load_graph(guidance.AIRLINE)
    writes = {"book_reservation", "cancel_reservation", "send_certificate"}
    writes |= {f"update_reservation_{part}" for part in ("flights", "baggages", "passengers")}
    assert reachable(graph) == set(graph.by_id)
    for facts in (guidance.KNOWN_AT_FIRST, {"user_id": "u1", "cabin": ""}, {"user_id": "u1", "cabin": "economy"}):
        assert writes <= {route.target.tool for route in next_steps(graph, "respond", facts)}


def test_resolved_advice_adds_less_than_prose_and_the_papers_along_real_runs(real_data):
    recordings = list(guidance.airline(real_data / "tau-bench"))[:5]
    cells = guidance.row("airline", recordings, load_graph(guidance.AIRLINE)).strip("| ").split(" | ")
    resolved, prose, paper = (float(cell.partition("%")[0]) for cell in cells[3:])
    assert 0 < resolved < prose < paper


def test_a_constant_script_settles_only_some_tickets():
    ((_, script, score),) = printed(order_desk, "--floor", 0)[1:]
    assert script.startswith("look_up_order, ") and 0.1 < float(score) < 1
