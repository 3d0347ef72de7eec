import json
from pathlib import Path

import pytest

import pgraph
from pgraph import run
from pgraph.agents.detour import Detour
from pgraph.agents.strict import StrictPolicy, trace
from pgraph.core.loops import run_blocking
from pgraph.core.tools.tool import toolbox
from pgraph.envs.bundled import order_desk
from pgraph.runtime.bare_episode import walk
from tests.support.refund_desk import offered
from tests.support.scripted import Scripted, call, say, text_of

SOP = """\
root: look_up
nodes:
  look_up:
    action: track(parcel_id)
    edges:
      - {condition: 'state == "lost" and value > 100', to: escalate}
      - {condition: 'state in ["lost", "damaged"]', to: resend}
      - {condition: ALWAYS, to: end}
  resend: {action: resend(parcel_id), edges: [{to: end}]}
  escalate: {action: open_case, args: {parcel: parcel_id}, edges: [{to: end}]}
  end: {terminal: true}
"""
TOOLS = """\
def track(parcel: str) -> dict:
    print("noise")
    return {"state": parcel.split("-")[0], "value": int(parcel.split("-")[1])}
def resend(parcel_id: str) -> str: return "sent"
def open_case(parcel: str, level: int = 1): return {"case": [parcel, level]}
def helper(unfit, /): ...
"""


def graph(*edges, **nodes):
    """Edges are (source, target) and perhaps fields. Nodes in capitals have no tool."""
    names = dict.fromkeys(name for edge in edges for name in edge[:2])
    return pgraph.Graph(
        nodes=[{"id": n, "type": "STATE" if n[0].isupper() else "ACTION", **nodes.get(n, {})} for n in names],
        edges=[{"source": source, "target": target, **dict(*rest)} for source, target, *rest in edges],
    )


def look(order: str = "7"):
    return {"state": "shipped", "order": order}


def cancel(order: str, reason: str):
    """Cancel an order."""
    return {"cancelled": [order, reason]}


def swap():
    return "swapped"


def broken():
    raise KeyError("gone")


def play(sop, facts=None, policy=None, **options):
    tools = toolbox([look, cancel, swap, broken])
    episode = run_blocking(walk(policy or StrictPolicy(sop), tools, facts or {}, **options))
    return episode, trace(sop, episode).path


@pytest.fixture
def parcel(cli):
    Path("sop.yaml").write_text(SOP)
    Path("tools.py").write_text(TOOLS)
    return lambda facts, *more: cli("run", "sop.yaml", "--tools", "tools.py", "--input", facts, *more)


@pytest.mark.parametrize(
    ("name", "middle", "facts"),
    [
        ("lost-500", ["escalate"], {"case": ["lost-500", 1]}),
        ("lost-5", ["resend"], {"resend": "sent"}),
        ("ok-5", [], {}),
    ],
)
def test_the_first_true_edge_is_taken(parcel, name, middle, facts):
    ran = parcel(json.dumps({"parcel_id": name}), "--json")
    result = json.loads(ran.stdout)
    assert (ran.exit_code, result["status"], result["path"]) == (0, "done", ["look_up", *middle, "end"])
    assert result["facts"].items() >= facts.items()
    assert result["usage"] == {}


def test_the_audit_log_and_resuming(parcel):
    Path("case.yaml").write_text("parcel_id: lost-5")
    assert "noise" in parcel("case.yaml", "--out", "run").stderr
    log = [json.loads(line) for line in Path("run/audit.jsonl").read_text().splitlines()]
    assert {entry["graph"] for entry in log} == {pgraph.load_graph("sop.yaml").digest}
    assert log[1].pop("at") and log[1].pop("seconds") > 0
    assert log[1].items() >= {"node": "resend", "allowed": ["resend"], "observation": "sent"}.items()
    assert log[1]["edges"] == ['look_up -> resend when state in ["lost", "damaged"]']
    again = parcel("case.yaml", "--out", "run")
    assert again.exit_code == 0 and "noise" not in again.stderr
    assert "differs in: input" in parcel('{"parcel_id": "ok-1"}', "--out", "run").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["{"], "--input:1: not valid JSON"),
        (["[1]"], "a JSON object"),
        (["{}", "--mode", "planned"], "needs a model"),
        (["{}", "--set", "rounds=3"], "rounds does not apply"),
        (["{}", "--set", "tools=other.py"], "no setting"),
        (["{}", "--fallback", "sop.yaml"], "--breaker"),
        (["{}", "--tools", "absent.py"], "absent.py"),
    ],
)
def test_bad_input_is_named(parcel, arguments, cause):
    ran = parcel(*arguments)
    assert ran.exit_code == 2 and cause in ran.stderr


def test_a_misspelt_tool_is_refused_with_its_line(parcel):
    Path("sop.yaml").write_text(SOP.replace("track(", "trak("))
    assert "sop.yaml:4: The node 'look_up' calls 'trak', which is no tool. Did you mean 'track'?" in parcel("{}").stderr


@pytest.mark.parametrize(
    ("edges", "nodes", "status", "cause"),
    [
        ([("look", "End", {"when": "state == 1"})], {}, "failed", "At 'look': no edge is true. The facts are {"),
        ([("look", "End", {"when": "absent == 1"})], {}, "failed", "there is no fact 'absent'"),
        ([("look", "End", {"condition": "if upset"})], {}, "failed", "give --model"),
        ([("look", "End", {"when": "state > 1"})], {}, "failed", "cannot evaluate 'state > 1'"),
        ([("look", "End")], {"look": {"postcondition": 'state == "new"'}}, "failed", "postcondition"),
        ([("look", "cancel"), ("cancel", "End")], {}, "failed", "needs the fact 'reason'"),
        ([("look", "End")], {"look": {"action": "look(order=[1])"}}, "failed", "bad arguments"),
        ([("look", "End")], {"look": {"action": "look(1, 2)"}}, "failed", "does not fit"),
        ([("look", "A"), ("A", "B"), ("B", "A"), ("B", "End")], {}, "failed", "loops without calling"),
        ([("look", "broken"), ("broken", "End")], {}, "escalated", "KeyError"),
        ([("look", "look"), ("look", "End")], {}, "step_limit", ""),
    ],
)
def test_a_run_that_cannot_go_on_says_why(edges, nodes, status, cause):
    episode, _ = play(graph(("Start", "look"), *edges, **nodes), max_steps=5)
    assert episode.status == status and cause in episode.cause


def test_error_edges_are_taken_only_after_an_error_and_can_read_it():
    sop = graph(
        ("Start", "look"),
        ("look", "End", {"on_error": True}),
        ("look", "broken"),
        ("broken", "End"),
        ("broken", "End", {"on_error": True, "when": "error.retryable"}),
        ("broken", "swap", {"on_error": True, "when": '"gone" in error'}),
        ("swap", "End"),
    )
    assert play(sop)[1] == ["Start", "look", "broken", "swap", "End"]


def test_a_bare_start_to_end_yields():
    sop = graph(("Start", "End"), ("Start", "swap", {"when": "wanted"}), ("swap", "End"))
    assert play(sop, {"wanted": True})[1] == ["Start", "swap", "End"]
    assert play(sop, {"wanted": False})[1] == ["Start", "End"]


def test_a_positional_fact_goes_to_the_parameter_of_its_name():
    sop = graph(("Start", "cancel"), ("cancel", "End"), cancel={"action": "cancel(reason, order)"})
    assert play(sop, {"order": "1", "reason": "late"})[0].facts["cancelled"] == ["1", "late"]


def test_a_detour_repeats_its_start_and_then_the_graph_goes_on():
    sop = graph(("Start", "look"), ("look", "End"), ("swap", "look"))
    kept = tuple(play(sop)[0].steps[:1])
    assert play(sop, policy=StrictPolicy(sop, None, Detour(kept, ("swap",))))[0].tools == ["look", "swap", "look"]
    assert play(sop, policy=StrictPolicy(sop, None, Detour(kept, ("swap", "finish"))))[0].tools == ["look", "swap"]


def test_a_graph_of_the_learned_shape_scores_on_its_environment():
    sop = graph(
        ("Start", "look_up_order"),
        ("look_up_order", "escalate", {"when": "total > 200"}),
        ("look_up_order", "check_customer", {"when": 'status == "damaged"'}),
        ("look_up_order", "send_coupon", {"when": 'status == "late"'}),
        ("look_up_order", "reship"),
        ("check_customer", "refund", {"when": 'tier == "gold"'}),
        ("check_customer", "reship"),
        *((last, "End") for last in ("escalate", "send_coupon", "reship", "refund")),
    )
    for task in order_desk.tickets(20, 0):
        episode = run_blocking(walk(StrictPolicy(sop), toolbox(order_desk.tools(task)), {}, max_steps=6))
        assert (episode.status, order_desk.score(task, episode).value) == ("done", 1)


FORK = graph(
    ("Start", "look"),
    ("look", "broken", {"when": 'state == "new"', "condition": "always tempting"}),
    ("look", "cancel", {"condition": "they want no more of it"}),
    ("look", "swap", {"condition": "they want another"}),
    *((last, "End") for last in ("broken", "cancel", "swap")),
)


def choose(sop, *replies, form="native", facts=None):
    def as_json(reply):
        [made] = reply.get("tool_calls", [None])
        function = made and made["function"]
        return (
            say(json.dumps({"tool": function["name"], "arguments": json.loads(function["arguments"])}))
            if made
            else reply
        )

    waiting = iter(replies if form == "native" else map(as_json, replies))
    model = Scripted(lambda body: next(waiting), tool_format=form)
    return run(sop, [look, cancel, swap, broken], facts, request="Stop order 7.", model=model), model.requests


@pytest.mark.parametrize("form", ["native", "json"])
def test_the_chooser_sees_only_allowed_tools_and_is_corrected(form):
    result, requests = choose(FORK, call("broken"), call("cancel"), call("cancel", reason="late", order="9"), form=form)
    assert result.path == ["Start", "look", "cancel", "End"]
    assert result.facts["cancelled"] == ["7", "late"]  # what the facts fixed is not the model's to change
    assert "broken" not in json.dumps(requests[0]) and "they want another" in json.dumps(requests[0])
    assert "'broken' is not allowed here" in text_of(requests[1])
    assert "reason: Field required" in text_of(requests[2])
    assert result.episode.steps[1].allowed == ["cancel", "swap"]


def test_a_chooser_that_never_complies_escalates():
    result, requests = choose(FORK, say("Hello."), say(""), call("broken"))
    assert (result.status, result.episode.tools, len(requests)) == ("escalated", ["look"], 3)


def test_no_model_call_is_made_where_code_can_decide():
    sop = graph(
        ("Start", "look"), ("look", "swap", {"when": "default(absent, false)"}), ("look", "End", {"when": "ALWAYS"})
    )
    result, requests = choose(sop)
    assert (result.path, requests) == (["Start", "look", "End"], [])


def test_the_chooser_decides_an_edge_on_an_absent_fact_by_its_prose():
    ways = {"swap": "they want another", "look": "they ask where it is"}
    edges = [("Start", tool, {"when": f'wish == "{tool}"', "condition": prose}) for tool, prose in ways.items()]
    sop = graph(*edges, ("look", "End"))
    assert choose(sop, call("look"))[0].path == ["Start", "look", "End"]


def test_ambiguous_forks_get_labels_and_go_depth_first():
    sop = graph(
        *(("Start", name) for name in ("Barren", "first", "second")),
        ("Barren", "End", {"when": "false"}),
        ("first", "End"),
        ("second", "End"),
        first={"action": 'cancel(order="1")'},
        second={"action": 'cancel(order="2")'},
    )
    replies = call("explore_subtree_Barren"), call("explore_subtree_second"), call("cancel", reason="late")
    result, requests = choose(sop, *replies)
    assert (result.path, result.facts["cancelled"]) == (["Start", "second", "End"], ["2", "late"])
    assert [len(offered(body)) for body in requests] == [3, 2, 1]
