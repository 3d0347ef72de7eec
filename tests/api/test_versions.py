import json
from pathlib import Path

import pgraph
from tests.support.scripted import Scripted, advised, call, called, say


def evolve():
    """The first round's edit helps, and the second's harms."""

    def step(tool):
        edges = [{"source": "Start", "target": tool}, {"source": tool, "target": "End"}]
        return say(json.dumps({"add_nodes": [{"id": tool}], "add_edges": edges, "delete_nodes": ["good"]}))

    def good(): ...

    def bad(): ...

    replies = iter([step("good"), step("bad")])
    tasks = [{"input": f"Task {letter}"} for letter in "abcdefgh"]
    env = pgraph.Environment(tasks=tasks, tools=[good, bad], score=lambda _, e: e.tools == ["good"], simulated=True)
    solver = Scripted(lambda body: call(advised(body)) if advised(body) and not called(body) else say("Done."))
    refiner = Scripted(lambda _: next(replies))
    return pgraph.evolve(
        env,
        model=solver,
        refiner_model=refiner,
        rounds=2,
        workbench=False,
        revisions=0,
        test=False,
        out="run",
        progress=False,
    )


def test_versions_are_listed_and_any_one_is_taken_out(cli):
    retained = evolve().retained
    listed = json.loads(cli("versions", "run", "--json").stdout)["versions"]
    assert [(each["round"], each["decision"], each["retained"]) for each in listed] == [
        (0, "start", False),
        (1, "accepted", True),
        (2, "rejected", False),
    ]
    assert listed[1]["digest"] == retained.digest in cli("versions", "run").stdout

    assert cli("versions", "run", 2, "--out", "rejected.yaml").exit_code == 0
    assert pgraph.load_graph("rejected.yaml").digest == listed[2]["digest"]
    cli("versions", "run", listed[0]["digest"][:6], "--out", "start.json")
    assert pgraph.load_graph("start.json").digest == pgraph.Graph.smallest().digest

    before = Path("run/graph.yaml").read_text()
    for arguments, message in [
        (["run", 0, "--out", "run/graph.yaml"], "exists already"),
        (["run", 7], "one of the rounds 0, 1, 2"),
        (["run", "--out", "x.yaml"], "Say which version"),
        (["."], "no run folder"),
    ]:
        result = cli("versions", *arguments)
        assert result.exit_code == 2 and message in result.stderr
    assert Path("run/graph.yaml").read_text() == before
