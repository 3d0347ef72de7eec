"""Each element of the published method, as `evolve` carries it out."""

import json
import re

import pytest

import pgraph
from tests.support import parcels
from tests.support.parcels import HELPFUL, all_roles, decisions, edges, environment, prompts, role_of
from tests.support.scripted import Scripted

EXPERT = pgraph.Edits.model_validate(HELPFUL).apply(pgraph.Graph.smallest())
NOTHING = {"add_edges": []}
LOOPING = {**HELPFUL, "add_edges": [*HELPFUL["add_edges"], *edges(("resend", "track"), ("track", "track"))]}


def evolve(*proposals, **settings):
    return parcels.evolve(*proposals, **{"protocol": "paper", "test": False} | settings)


def retained(result):
    return pgraph.load_graph(result.graph)


def pairs(graph):
    return {(edge.source, edge.target) for edge in graph.edges}


def wordy(count, words=300):
    """Training tasks whose trajectories are long."""
    train = [{**task, "input": f"{task['input']} {'please ' * words}"} for task in parcels.tasks("train", count)]
    return environment(tasks={"train": train, "validation": parcels.tasks("validation", 2)}, batch=count)


def tasks_in(prompt):
    return re.findall(r"Task: Where is TRAIN(\d+)", prompt)


class TestGuide:
    def test_from_scratch_it_knows_the_whole_description_and_every_tool(self):
        description = "Help with parcels. " * 2000 + "Never refund."
        _, model = evolve(env=environment(description=description), rounds=0)
        first = prompts(model, "guide")[0]
        assert description in first
        assert all(text in first for text in ("track(parcel", "Find a parcel.", "Send it again.", "finish("))

    @pytest.mark.slow
    def test_it_is_asked_for_detail_and_recovery_where_the_defaults_is_held_to_three_sentences(self):
        fork = {**HELPFUL, "add_edges": [{**edge, "when": ""} for edge in HELPFUL["add_edges"]]}
        published, default = (
            prompts(evolve(fork, protocol=name, out=name)[1], "guide")[-1] for name in ("paper", "default")
        )
        assert "three sentences" in default and "sentences" not in published
        assert "detailed" in published and "recover" in published

    def test_its_edges_are_grouped_by_hop(self):
        _, model = evolve(graph=EXPERT, rounds=0, concurrency=1)
        first, second = prompts(model, "guide")[0].split("(hop 1)")[1].split("(hop 2)")
        assert re.findall(r"- (\w+) LEADS_TO", first) == ["Start"]
        assert re.findall(r"- (\w+) LEADS_TO", second) == ["track", "track"]


class TestEmbeddedModel:
    @pytest.fixture
    def limits(self, monkeypatch):
        """On the replies that its engine is asked for."""
        found = set()

        def ask(engine, question, progress):
            found.add(question["max_tokens"])
            return {"text": json.dumps(NOTHING), "cut_off": False, "tokens": [1, 1]}

        monkeypatch.setattr("pgraph.models.embedded.find_spec", lambda name: True)
        monkeypatch.setattr("pgraph.models.embedded.EmbeddedModel.window", 8192)
        monkeypatch.setattr("pgraph.models.embedded._Engine.ask", ask)
        return found

    @pytest.mark.parametrize(
        ("settings", "limit"),
        [
            ({"guide_model": "embedded"}, 2048),
            ({"guide_model": {"name": "embedded", "max_tokens": 200}}, 200),
            ({"refiner_model": "embedded"}, 8192),
        ],
    )
    def test_it_has_the_published_room_to_reply(self, limits, settings, limit):
        evolve(NOTHING, **settings)
        assert limits == {limit}

    @pytest.mark.slow
    @pytest.mark.parametrize(
        ("method", "limit"), [("local-generated", 2048), ("whole-generated", 2048), ("pgraph", 96)]
    )
    def test_the_generated_ablations_have_that_room_under_the_default_protocol(self, limits, method, limit):
        fork = EXPERT.replace(edges=tuple(edge.model_copy(update={"when": ""}) for edge in EXPERT.edges))
        models = {"model": Scripted(parcels.solve), "guide_model": "embedded"}
        pgraph.bench(environment(), methods=[method], graph=fork, rounds=0, progress=False, **models)
        assert limits == {limit}


class TestRefiner:
    @pytest.mark.parametrize(
        ("settings", "mode"),
        [
            ({}, "scratch_incremental"),
            ({"graph": pgraph.Graph.smallest()}, "scratch_incremental"),
            ({"once": True}, "scratch_onetime"),
            ({"graph": EXPERT}, "static_incremental"),
            ({"graph": EXPERT, "once": True}, "static_onetime"),
        ],
    )
    def test_it_is_told_its_mode(self, settings, mode):
        (prompt,) = prompts(evolve(NOTHING, **settings)[1], "refiner")
        assert f"mode is {mode}" in prompt
        assert ("Build a complete one" in prompt) == mode.startswith("scratch")
        assert ("Rename none" in prompt) == mode.startswith("static")

    def test_once_there_is_a_graph_it_mends_it_in_the_same_mode(self):
        second = prompts(evolve(HELPFUL, NOTHING)[1], "refiner")[1]
        assert "scratch_incremental" in second and "Remove the nodes" in second and "Build a complete" not in second

    @pytest.mark.slow
    def test_it_keeps_the_tail_of_the_trajectories_and_all_the_scores(self):
        whole, cut = (
            prompts(evolve(NOTHING, env=wordy(8), refiner_tokens=tokens, out=str(tokens))[1], "refiner")[0]
            for tokens in (60_000, 3000)
        )
        tail = cut.split("[The beginning is left out.]\n")[1]
        assert whole.endswith(tail) and "left out" not in whole
        assert len(tasks_in(whole)) == 8 and 0 < len(tasks_in(cut)) < 8
        assert len(cut) <= 3 * 3000
        assert re.search("from 0 to 1: (.*)", cut)[1].split() == [str(1 - int(n) % 2) for n in tasks_in(whole)]

    @pytest.mark.parametrize("tokens", [60_000, 8000, 2500])
    def test_building_once_reads_every_trajectory(self, tokens):
        (prompt,) = prompts(evolve(NOTHING, env=wordy(24), once=True, refiner_tokens=tokens)[1], "refiner")
        assert sorted(map(int, tasks_in(prompt))) == list(range(24))
        assert len(prompt) <= 3 * tokens

    @pytest.mark.parametrize(("settings", "is_cut"), [({}, False), ({"refiner_tokens": 60_000}, True)])
    def test_it_fills_its_models_window_unless_it_is_given_a_size(self, settings, is_cut):
        refiner = Scripted(all_roles(NOTHING))
        refiner.window = 200_000
        evolve(NOTHING, env=wordy(4, words=10_000), refiner_model=refiner, **settings)
        assert ("The beginning is left out" in prompts(refiner, "refiner")[0]) == is_cut

    @pytest.mark.slow
    def test_it_sees_a_rejected_graph_with_its_score_and_an_invalid_one_with_its_fault(self):
        worse = {"delete_edges": edges(("track", "resend"))}
        result, model = evolve(worse, {"add_edges": edges(("track", "nowhere"))}, NOTHING, graph=EXPERT)
        assert decisions(result) == ["rejected", "invalid", "accepted"]
        prompt = prompts(model, "refiner")[2]
        assert "validation 1.00 -> 0.50" in prompt and "'nowhere', which is no node" in prompt
        shown = pgraph.Graph.model_validate(json.loads(re.search("The graph of round 1: (.*)", prompt)[1]))
        assert pairs(shown) == pairs(EXPERT) - {("track", "resend")}


class TestCandidate:
    def test_cycles_are_allowed_by_default(self):
        result, model = evolve(LOOPING)
        assert pairs(retained(result)) == pairs(EXPERT) | {("resend", "track"), ("track", "track")}
        assert "Cycles are allowed" in prompts(model, "refiner")[0]

    def test_where_they_are_not_the_closing_edges_go_before_validation(self):
        result, model = evolve(LOOPING, cycles=False)
        assert decisions(result) == ["accepted"]
        assert pairs(retained(result)) == pairs(EXPERT)
        assert pairs(result.rounds[0].edits.apply(pgraph.Graph.smallest())) == pairs(EXPERT)
        assert "Cycles are not allowed" in prompts(model, "refiner")[0]
        assert not any("resend LEADS_TO track" in prompt for prompt in prompts(model, "guide"))

    def test_the_default_protocol_has_no_cycle_policy(self, cli):
        ran = cli("evolve", "order-desk", "--model", "none", "--set", "cycles=false")
        assert ran.exit_code and "`cycles` is a policy of --protocol paper" in ran.stderr

    def test_a_node_that_reaches_no_terminal_costs_no_rollout(self):
        trap = {"delete_edges": edges(("resend", "End")), "add_edges": edges(("resend", "resend"))}
        result, model = evolve(trap, graph=EXPERT)
        assert decisions(result) == ["invalid"]
        assert result.rounds[0].reason == "No path leads to a terminal node from resend."
        assert role_of(model.requests[-1]) == "refiner"

    @pytest.mark.parametrize("deleted", [[], ["End"]])
    def test_any_node_that_no_edge_leaves_is_a_terminal(self, deleted):
        result, _ = evolve({**HELPFUL, "add_edges": HELPFUL["add_edges"][:3], "delete_nodes": deleted})
        assert decisions(result) == ["accepted"]
        assert retained(result).ends >= {"resend", "apologise"}

    def test_a_terminal_that_gains_an_edge_is_one_no_longer(self):
        first, then = HELPFUL["add_edges"][:3], HELPFUL["add_edges"][3:]
        result, _ = evolve({**HELPFUL, "add_edges": first}, {"add_edges": then})
        assert retained(result).parts == EXPERT.parts

    def test_an_action_that_is_no_tool_is_kept_as_a_reasoning_step(self):
        think = {"add_nodes": [{"id": "Think", "type": "ACTION"}], "add_edges": edges(("resend", "Think"))}
        result, _ = evolve(think, graph=EXPERT)
        assert decisions(result) == ["accepted"]
        assert retained(result).by_id["Think"].type == "REASONING"

    @pytest.mark.slow
    def test_a_resumed_run_asks_nothing_again(self):
        proposals = (LOOPING, {"delete_edges": edges(("track", "resend"))}, NOTHING)
        first, _ = evolve(*proposals, cycles=False)
        again, model = evolve(*proposals, cycles=False)
        assert again.rounds == first.rounds and not model.requests
