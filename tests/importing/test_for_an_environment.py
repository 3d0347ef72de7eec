"""Importing prose for an environment: what the model is shown, the trial, and what follows the import."""

import json
import shutil
from pathlib import Path

import pytest
from pydantic import BaseModel

import pgraph
from pgraph.api.imports import import_graph
from tests.support.scripted import Scripted, say, text_of

SOP = "Weigh the melon. Bin a bruised one. Otherwise sell one of over 3 kilos, and keep the rest. Give the Grade."
STALL = """
import pgraph

CALLS = []


@pgraph.tool(effect="read")
def weigh(melon: str) -> dict:
    CALLS.append(("weigh", melon))
    number = int(melon[1:])
    return {"net_kilos": number % 6, "bruised": number % 5 == 0, "crate": f"C{number % 2}"}


@pgraph.tool(effect="read")
def trace(crate: str) -> str:
    return "Grown in Spain."


@pgraph.tool(effect="read")
def quote(market: str) -> dict:
    return {"per_kilo": 2}


def label(melon: str) -> None:
    CALLS.append(("label", melon))


def task(number):
    answer = "bin" if number % 5 == 0 else "sell" if number % 6 > 3 else "keep"
    return {"id": f"hidden-{number}", "input": "Grade it.", "facts": {"melon": f"M{number}"}, "answer": answer,
            "data": {"note": "hidden"}}


def score(task, episode):
    CALLS.append(("score", task.facts["melon"]))
    return float(episode.answer == task.answer)


splits = {"train": range(100, 110), "validation": range(200, 212), "test": range(300, 312)}
env = pgraph.Environment(
    tasks={name: [task(number) for number in numbers] for name, numbers in splits.items()},
    tools=[weigh, trace, quote, label], score=score, simulated=True, description="You grade melons.",
)
"""


@pytest.fixture
def stall():
    Path("sop.txt").write_text(SOP)
    Path("stall.py").write_text(STALL)
    exec(STALL, members := {"__name__": "stall"})
    return members


def reply(look="weigh(melon=melon)", heavy="net_kilos > most_kilos", keep="finish(answer='keep')", **more):
    nodes = {"look": look, "bin": "finish(answer='bin')", "sell": "finish(answer='sell')", "keep": keep}
    edges = [
        {"source": "Start", "target": "look"},
        {"source": "look", "target": "bin", "when": "bruised"},
        {"source": "look", "target": "sell", "when": heavy, **more},
        {"source": "look", "target": "keep", "when": "ALWAYS"},
        *({"source": name, "target": "End"} for name in ("bin", "sell", "keep")),
    ]
    calls = [
        {"id": name, "action": action, "auto": True, "description": f"Now {name}."} for name, action in nodes.items()
    ]
    ends = [{"id": name, "type": "STATE"} for name in ("Start", "End")]
    parameters = {"most_kilos": {"value": 3, "means": "the most that a kept melon weighs"}} if "most_" in heavy else {}
    return json.dumps({"parameters": parameters, "nodes": [*calls, *ends], "edges": edges})


def scripted(*replies):
    remaining = iter(replies)
    return Scripted(lambda body: say(next(remaining)))


def read(env, *replies, **options):
    model = scripted(*replies)
    return import_graph("sop.txt", "g.yaml", env=env, model=model, **options), model.requests


def evolved(env, graph, **options):
    return pgraph.evolve(env, graph=graph, model="none", progress=False, **options)


def test_the_graph_runs_and_the_model_saw_only_reads_of_training_tasks(stall):
    imported, (request,) = read(stall["env"], reply(), code_only=True)
    for shown in (SOP, "You grade melons.", '"net_kilos":', "Grown in Spain.", "finish(answer: string)", "find_all("):
        assert shown in text_of(request)
    assert "hidden" not in text_of(request)
    assert {(tool, melon[:2]) for tool, melon in stall["CALLS"]} == {("weigh", "M1")}
    assert len(imported.warnings) == 1
    assert evolved(stall["env"], "g.yaml", rounds=0).test.graph == 1


def test_a_write_is_checked_and_never_made(stall):
    _, requests = read(stall["env"], reply(keep="label(melon=[melon])"), reply(keep="label(melon=melon)"))
    assert "bad arguments for label(melon)" in requests[1]["messages"][-1]["content"]
    assert len(requests) == 2
    assert {tool for tool, _ in stall["CALLS"]} == {"weigh"}


def test_real_tools_are_never_called(stall):
    env = pgraph.Environment(**vars(stall["env"]) | {"simulated": False})
    _, (request,) = read(
        env, reply(look="weigh").replace('"bruised"', '"false"').replace("net_kilos", "melon"), repairs=0
    )
    assert ('"melon":"M1' in text_of(request), stall["CALLS"]) == (True, [])


@pytest.mark.parametrize(
    ("faulty", "fault"),
    [
        (reply(look="weight(melon=melon)"), "Did you mean 'weigh'?"),
        (reply(heavy="kilos > 3"), "supply no fact 'kilos'"),
        (reply(heavy="Grade == 'A'"), "supply no fact 'Grade'"),
        (reply(heavy="crate > 3"), "cannot evaluate 'crate > 3'"),
        (reply(look="weigh(melon='melon')"), "on 10 of 10 training tasks"),
        (reply(look="quote(market='town')"), '{"per_kilo":2}'),
        (reply(look="trace(crate='C1')"), "reads 'bruised', which no step before it returns"),
        (reply(heavy="", condition="It is heavy."), "never taken"),
        (reply(keep="trace(crate=crate)"), "with no answer"),
        (reply()[:-2], "not valid JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_goes_back_and_the_mended_graph_is_kept(stall, faulty, fault):
    imported, requests = read(stall["env"], faulty, reply(), code_only=True)
    assert fault in requests[1]["messages"][-1]["content"]
    assert (imported.graph.edges[2].when, len(imported.warnings)) == ("net_kilos > most_kilos", 1)


@pytest.mark.parametrize(
    "judged",
    [reply(heavy="", condition="It is heavy."), reply(keep="finish").replace('"finish", "auto": true', '"finish"')],
    ids=["condition", "argument"],
)
def test_what_is_left_to_a_model_is_no_fault(stall, judged):
    assert len(read(stall["env"], judged)[0].warnings) == 1


class Weight(BaseModel):
    net_kilos: int
    bruised: bool


@pytest.mark.parametrize("result", [Weight, dict])
def test_what_an_observer_supplies_is_no_fault_where_it_cannot_be_called(stall, result):
    @pgraph.tool(effect="read", observer=True)
    def weigh(melon: str) -> result: ...

    @pgraph.tool(effect="read")
    def ripen() -> int: ...

    env = pgraph.Environment(**vars(stall["env"]) | {"simulated": False, "tools": [weigh, ripen]})
    Path("sop.txt").write_text(f"{SOP} The scales give net_kilos.")
    assert read(env, reply(look="ripen"), repairs=0)[0].warnings[:-1] == []


def test_the_best_draft_outlives_a_worse_repair_and_a_spent_budget(stall):
    doubtful = reply(heavy="default(kilos, 0) > most_kilos")
    imported, _ = read(stall["env"], doubtful, reply(heavy="crate > 3"), repairs=1)
    assert imported.graph.edges[2].when == "default(kilos, 0) > most_kilos"
    imported, _ = read(stall["env"], doubtful, max_calls=1)
    assert "cut short" in imported.warnings[1]


def test_a_stopped_import_goes_on_from_its_replies(stall):
    with pytest.raises(pgraph.PgraphError, match="kept in replies"):
        read(stall["env"], "no", run="replies", repairs=0)
    imported, requests = read(stall["env"], reply(), run="replies")
    assert (len(requests), len(requests[0]["messages"]), imported.usage.calls) == (1, 3, 2)


@pytest.mark.parametrize(("text", "more"), [("Sell it.", []), (SOP, ["--set", "model.max_tokens=64000"])])
def test_a_folder_of_another_import_is_refused_with_the_way_out(stall, cli, text, more):
    command = ["import", "sop.txt", "--out", "g.yaml", "--model", "external", "--run", "asked"]
    assert cli(*command).exit_code == 3
    Path("reply.txt").write_text("No.")
    assert cli("reply", "asked", "reply.txt").exit_code == 0
    assert cli(*command).exit_code == 3
    Path("sop.txt").write_text(text)
    result = cli(*command, *more)
    assert (result.exit_code, "give a new --run." in result.stderr, "--reuse" in result.stderr) == (2, True, False)


def test_the_seed_of_the_splits_is_given_as_to_evolve(stall, cli):
    def request(*seeds):
        folder = "".join(seeds).strip("-")
        cli("import", "--env", "order-desk", "--out", "g.yaml", "--model", "external", "--run", folder, *seeds)
        return Path(folder, "request.md").read_text().replace(folder, "")

    assert request("--seed", "2", "--split-seed", "1") == request("--seed", "1") != request("--seed", "2")


def test_an_external_import_is_repaired_and_then_replayed(stall, cli):
    command = ["import", "sop.txt", "--env", "stall.py", "--code-only"]
    external = [*command, "--out", "g.yaml", "--model", "external", "--run", "asked"]
    for wanted, answer in ((SOP, reply(heavy="crate > 3")), ("cannot evaluate", reply())):
        assert cli(*external).exit_code == 3
        assert wanted in Path("asked/request.md").read_text()
        Path("reply.txt").write_text(answer)
        assert cli("reply", "asked", "reply.txt").exit_code == 0
    assert cli(*external).exit_code == 0
    shutil.copytree("asked/replies", "recording", ignore=shutil.ignore_patterns("*-request.md"))
    for folder in ("asked", "recording"):
        replay = cli(*command, "--out", f"{folder}.yaml", "--model", f"recorded:{folder}")
        assert (replay.exit_code, "differs" in replay.output) == (0, False)
        assert pgraph.load_graph(f"{folder}.yaml").digest == pgraph.load_graph("g.yaml").digest


def test_the_description_can_be_the_procedure(stall):
    env, model = pgraph.Environment(**vars(stall["env"]) | {"description": SOP}), scripted(reply())
    assert "procedure" not in import_graph(env=env, model=model).graph.origin
    assert text_of(model.requests[0]).count(SOP) == 1


def test_a_task_that_the_model_saw_is_never_a_test_task(stall):
    tasks = stall["env"].tasks
    read(stall["env"], reply())
    swapped = {**tasks, "train": tasks["test"][2:], "test": [*tasks["train"], *tasks["test"][:2]]}
    assert evolved(pgraph.Environment(**vars(stall["env"]) | {"tasks": swapped}), "g.yaml", rounds=0).test.n == 2


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("sop.pdf", b"%PDF-1.7", "", "does not read .pdf files"),
        ("sop.txt", SOP.encode("utf-16-le"), "", "Save the file as UTF-8"),
        ("sop.txt", b"Weigh it. " * 50_000, "", "the limit is 400,000"),
        ("sop.txt", b"Weigh it.", "--data x.csv", "need --env"),
        ("sop.txt", b"Weigh it.", "--env stall.py --tools stall.py", "not both"),
        ("sop.txt", b"Weigh it.", "--repairs -1", "0 or more"),
        ("sop.txt", b"Weigh it.", "--set out=x", "--run DIR"),
    ],
    ids=lambda value: str(value[:12]),
)
def test_bad_input_is_refused_before_any_request(stall, cli, name, content, options, message):
    Path(name).write_bytes(content)
    result = cli("import", name, "--out", "g.yaml", "--model", "external", *options.split())
    assert (result.exit_code, message in result.stderr, Path("runs").exists()) == (2, True, False)


def test_a_request_far_beyond_the_window_is_not_sent(stall):
    with pytest.raises(pgraph.InputError, match="holds 500"):
        import_graph("sop.txt", model=Scripted(None, window=500))


def test_evolve_mends_an_imported_graph_with_its_text_in_view(stall):
    read(stall["env"], reply().replace('"value": 3', '"value": 9'), code_only=True)
    refiner = Scripted(lambda body: say(reply()))
    result = evolved(stall["env"], "g.yaml", rounds=1, refiner_model=refiner, out="mended")
    assert SOP in text_of(refiner.requests[0])
    assert result.test.graph == 1
    origin = pgraph.load_graph("mended").origin
    assert (origin["imported_from"], origin["procedure"]) == ("sop.txt", SOP)


def test_an_import_ends_although_its_tools_never_give_the_same_result_twice(stall, cli):
    Path("stall.py").write_text("import uuid\n" + STALL.replace('f"C{number % 2}"', "uuid.uuid4().hex"))
    command = ["import", "sop.txt", "--env", "stall.py", "--code-only", "--out", "g.yaml", "--model", "external"]
    for answer in (reply(heavy="crate > 3"), reply()):
        assert cli(*command).exit_code == 3
        [folder] = Path("runs").iterdir()
        Path("reply.txt").write_text(answer)
        assert cli("reply", str(folder), "reply.txt").exit_code == 0
    assert cli(*command).exit_code == 0


def test_a_recording_of_another_text_is_refused(stall):
    Path("reply.txt").write_text(reply())
    import_graph("sop.txt", env=stall["env"], model="command:cat reply.txt", run="first")
    Path("sop.txt").write_text(SOP.replace("3", "4"))
    with pytest.raises(pgraph.PgraphError, match="another text"):
        import_graph("sop.txt", env=stall["env"], model="recorded:first")


def test_code_with_no_meaning_goes_back_but_never_costs_a_graph_that_runs(stall):
    bare = reply(heavy="net_kilos > 3")
    imported, requests = read(stall["env"], bare, reply())
    assert "the number 3 has no name" in text_of(requests[1]) and imported.graph.parameters["most_kilos"].value == 3
    imported, _ = read(stall["env"], bare, reply(heavy="crate > most_kilos"), repairs=1, code_only=True)
    assert not imported.graph.parameters and "the number 3 has no name" in imported.warnings[0]


def test_a_section_becomes_a_procedure(stall):
    whole = json.loads(reply(look=""))
    weigh = {"id": "read", "action": "weigh(melon=melon)", "auto": True}
    edges = [{"source": "Start", "target": "read"}, {"source": "read", "target": "End"}]
    head = {"description": "Weigh it.", "inputs": ["melon"], "outputs": ["net_kilos", "bruised"]}
    whole["nodes"][0] |= {"run": "inspect(melon=melon)"}
    whole["procedures"] = {"inspect": head | {"nodes": [weigh], "edges": edges}}
    imported, requests = read(stall["env"], json.dumps(whole), code_only=True)
    assert (len(requests), len(imported.warnings)) == (1, 1)
    assert evolved(stall["env"], "g.yaml", rounds=0).test.graph == 1


def test_a_recording_with_no_repair_still_gives_its_graph(stall):
    Path("kept").mkdir()
    Path("kept/refiner-001-reply.md").write_text(reply(heavy="net_kilos > 3"))
    imported = import_graph("sop.txt", env=stall["env"], model="recorded:kept")
    assert imported.graph.edges[2].when == "net_kilos > 3" and "cut short" in imported.warnings[0]


def test_a_world_that_works_out_when_it_is_over_can_be_tried(stall):
    class Stall(pgraph.World):
        over = property(lambda self: False)

        def tools(self):
            return [stall["weigh"], stall["label"], finish]

        def score(self, episode):
            return 0

    def finish(answer: str):
        return None

    env = pgraph.Environment(tasks=stall["env"].tasks, world=Stall, simulated=True)
    _, requests = read(env, reply(keep="label(melon=melon)"), code_only=True)
    assert len(requests) == 1 and ("label", "M101") not in stall["CALLS"]
