import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

import pgraph
from pgraph.core.episode import Episode
from pgraph.core.tools.summary import describe_tools
from pgraph.envs.bundled.sop_bench import source
from pgraph.envs.downloads import cache_folder
from pgraph.errors import InputError
from tests.support.benchmarks import hosting
from tests.support.gold import load, play, play_guided
from tests.support.scripted import Scripted, call, say, text_of

pytest.importorskip("pandas")
pytestmark = pytest.mark.slow

SOP = "Weigh the parcel. One of many kilos goes by Heavy Freight. Give the route in <final_decision> tags."
TOOLS = """
import pathlib
import pandas

print("importing")

class DepotManager:
    def __init__(self):
        print("starting")
        self.weighings = 0

    def process_tool_call(self, name, arguments):
        table = pandas.read_csv(pathlib.Path(__file__).with_name("test_set_with_outputs.csv"))
        row = table[table.parcel_id == arguments["parcel_id"]].iloc[0]
        self.weighings += 1
        return {"kilos": row.kilos, "marks": row.marks, "dent": row.dent, "weighings": self.weighings}
"""
PARAMETERS = {
    "type": "object",
    "properties": {"parcel_id": {"type": "string"}, "postcode": {"type": "string", "minLength": 8}},
    "required": ["parcel_id", "postcode"],
}
WEIGH = {"toolSpec": {"name": "weigh", "description": "Weigh it.", "inputSchema": {"json": PARAMETERS}}}
INPUTS = ["parcel_id", "postcode", "is_urgent", "items", "value"]


def depot(folder="depot", **metadata):
    """A domain of our own in the benchmark's format. Of its 30 parcels, every third is heavy."""
    rows = [",parcel_id,postcode,is_urgent,items,value,kilos,marks,dent,route,fee"]
    for n in range(30):
        kilos, route, fee = (80, "Heavy Freight", "3.0") if n % 3 == 0 else (2, "Letter Post", "")
        dent = "deep" if n == 20 else ""
        rows.append(f"{n},PX{7000 + n},01234,True,\"['cup', 'jar']\",9.5,{kilos},['glass'],{dent},{route},{fee}")
    files = {
        "sop.txt": SOP,
        "tools.py": TOOLS,
        "toolspecs.json": json.dumps([WEIGH]),
        "metadata.json": json.dumps({"input_columns": INPUTS, "output_columns": ["route"]} | metadata),
        "test_set_with_outputs.csv": "\n".join(rows),
    }
    Path(folder).mkdir(parents=True)
    for name, text in files.items():
        Path(folder, name).write_text(text)
    return Path(folder)


def weigh(task):
    return call("weigh", parcel_id=task.facts["parcel_id"], postcode=task.facts["postcode"])


def scored(env, task, answer):
    return env.open(task).score(Episode(task.id, task.input, status="done", answer=answer))


def test_gold_scores_1_and_doing_nothing_0_and_an_episode_repeats():
    env, splits = load("sop-bench", depot())
    task = splits.train[0]
    first, again = (play(env, task, [weigh(task), call("finish", answer=task.answer)]).episode for _ in range(2))
    assert (first.score, first.facts["weighings"]) == (1, 1)
    assert first == again
    idle = play(env, task).episode
    assert (idle.score, idle.feedback) == (0, f'Expected route = "{task.answer}".')


def test_the_splits_are_seeded():
    folder = depot()
    splits = load("sop-bench", folder)[1]
    assert list(map(len, splits)) == [12, 6, 12]
    assert splits == load("sop-bench", folder)[1] != load("sop-bench", folder, seed=1)[1]


def test_inputs_and_results_are_typed_facts_and_nothing_is_printed(capsys):
    env, splits = load("sop-bench", depot())
    task = next(task for split in splits for task in split if task.id == "row-1")
    given = {"parcel_id": "PX7000", "postcode": "01234", "is_urgent": True, "items": ["cup", "jar"], "value": 9.5}
    found = {"kilos": 80, "marks": ["glass"], "dent": None, "weighings": 1}
    assert play(env, task, [weigh(task)]).episode.facts == given | found
    [described] = describe_tools([env.open(task).toolbox()["weigh"].spec])
    assert "-> {kilos: number, marks: [string], dent: null | string, weighings: number}" in described
    assert not capsys.readouterr().out


@pytest.mark.parametrize("inputs", [INPUTS, [*INPUTS, "route"], []])
def test_the_solver_and_the_guide_get_the_sop_and_no_output_column(inputs):
    env, splits = load("sop-bench", depot(input_columns=inputs))
    task = next(task for task in splits.train if task.answer == "Letter Post")
    played = play_guided(env, task, [weigh(task)])
    assert played.saw(SOP) and played.saw("the value of route alone") and played.saw(task.facts["parcel_id"])
    assert not played.saw("Letter Post") and "route" not in played.episode.facts


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        (" heavy\n FREIGHT ", 1),
        ("Final Answer: <final_decision>Heavy Freight</final_decision>", 1),
        ('{"route": "Heavy Freight"}', 1),
        ("a", 0),
        ("Freight", 0),
        ("not Heavy Freight", 0),
        ("<final_decision>Heavy Freight</final_decision><final_decision>Letter Post</final_decision>", 0),
        ("", 0),
    ],
)
def test_the_match_is_exact(answer, score):
    env, splits = load("sop-bench", depot())
    task = next(task for task in splits.train if task.answer == "Heavy Freight")
    assert scored(env, task, answer).value == score


@pytest.mark.parametrize(
    ("fee", "answer", "score"),
    [
        ("3.0", {"route": "Heavy Freight", "fee": 3, "note": "any"}, 1),
        ("3.0", '{"route": "Heavy Freight", "fee": "3"}', 1),
        ("3.0", {"route": "Heavy Freight", "fee": 30}, 0),
        ("3.0", "Heavy Freight", 0),
        ("", {"route": "Letter Post", "fee": None}, 1),
        ("", {"route": "Letter Post", "fee": 0}, 0),
        ("", {"route": "Letter Post"}, 0),
    ],
)
def test_of_several_outputs_all_must_be_right(fee, answer, score):
    env, splits = load("sop-bench", depot(output_columns=["route", "fee"]))
    task = next(task for task in splits.train if task.answer["fee"] == fee)
    assert play(env, task, [call("finish", answer=answer)]).episode.score == score


def test_a_domain_may_have_plain_methods_and_no_metadata():
    folder = depot()
    (folder / "metadata.json").unlink()
    (folder / "test_set_with_outputs.csv").unlink()
    (folder / "data.csv").write_text("parcel_id,postcode,final_decision\na,1,go\nb,2,go\nc,3,go")
    (folder / "tools.py").write_text("class AManager:\n  def weigh(self, parcel_id, postcode):\n    return 7")
    env, splits = load("sop-bench", folder)
    episode = play(env, splits.train[0], [weigh(splits.train[0]), call("finish", answer="go")]).episode
    assert (episode.score, list(episode.facts)) == (1, ["parcel_id", "postcode", "weigh"])


def with_table(*rows, **metadata):
    folder = depot(**metadata)
    (folder / "test_set_with_outputs.csv").write_text("\n".join(rows))
    return load("sop-bench", folder)[0].tasks


def test_without_named_inputs_only_the_published_ones_are_given():
    folder = depot(input_columns=[])
    (folder / "test_set_without_outputs.csv").write_text("\ufeffparcel_id,postcode,route\r\nPX7000,01234,\r\n")
    assert list(load("sop-bench", folder)[1].train[0].facts) == ["parcel_id", "postcode"]


def test_an_empty_row_is_no_task():
    tasks = with_table("parcel_id,route", "a,go", ",", "b,", " , ", "c,go")
    assert [(task.facts["parcel_id"], task.answer) for task in tasks] == [("a", "go"), ("b", ""), ("c", "go")]


def test_a_second_copy_of_an_output_column_is_no_input():
    tasks = with_table("parcel_id,route,route", "a,go,go", "b,go,go", "c,go,go", input_columns=[])
    assert tasks[0].facts == {"parcel_id": "a"}


def test_what_a_tool_takes_as_text_stays_text():
    tasks = with_table("parcel_id,items,route", "[1],[1],go", "b,[],go", "c,[],go")
    assert tasks[0].facts == {"parcel_id": "[1]", "items": [1]}


def test_an_sop_with_windows_line_ends_is_sent_once():
    folder, model = depot(), Scripted(lambda _: say("No."))
    (folder / "sop.txt").write_bytes(SOP.replace(". ", ".\r\n").encode())
    with pytest.raises(pgraph.PgraphError, match="no usable graph"):
        pgraph.import_graph(folder / "sop.txt", env="sop-bench", data=folder, model=model, repairs=0)
    assert text_of(model.requests[0]).count("Weigh the parcel.") == 1


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("sop.txt", " ", "sop.txt: the file is empty"),
        ("sop.txt", "G\0o\0", "sop.txt: .*Save the file as UTF-8"),
        ("test_set_with_outputs.csv", "parcel_id,route\na,go,\nb,go,", "csv:2: more cells than columns"),
        ("tools.py", "class Depot: ...", "tools.py: there is no class whose name ends in Manager"),
        ("tools.py", "import no_such_thing", "tools.py: .*no_such_thing"),
        ("tools.py", "class AManager:\n  def __init__(self, key): ...", r"tools.py: AManager\(\) failed"),
        ("toolspecs.json", "{}", "toolspecs.json:1: give a list"),
        ("toolspecs.json", '[{"toolSpec": {}}]', "toolspecs.json:1: .*needs a `name`"),
        ("metadata.json", "{}", "metadata.json: `output_columns` must say"),
        ("metadata.json", '{"output_columns": ["rout"]}', "csv:1: there is no column 'rout'"),
        ("metadata.json", '{"output_columns": ["route"], "input_columns": ["x"]}', "csv:1: no column is an input"),
        ("test_set_with_outputs.csv", "parcel_id,route", "csv: there are no rows"),
        ("test_set_with_outputs.csv", 'parcel_id,route\n"a', "csv: not valid CSV"),
    ],
)
def test_a_domain_that_does_not_fit_is_refused_with_the_cause(name, text, message):
    (depot() / name).write_text(text)
    with pytest.raises(InputError, match=message):
        load("sop-bench", Path("depot"))


def test_an_edited_table_is_read_again():
    table = depot() / "test_set_with_outputs.csv"
    load("sop-bench", table.parent)
    table.write_text(table.read_text().replace("Letter Post", "Air"))
    assert {task.answer for task in load("sop-bench", table.parent)[0].tasks} == {"Air", "Heavy Freight"}


def test_a_run_is_scored_anew_with_edited_tools(cli):
    folder = depot()
    command = ["evolve", "sop-bench", "--data", folder, "--model", "none", "--rounds", "0", "--out", "run"]
    assert cli(*command).exit_code == cli(*command).exit_code == 0
    (folder / "tools.py").write_text(TOOLS.replace("row.kilos", "2 * row.kilos"))
    assert "Changed: tools" in cli(*command).stderr


def test_a_folder_that_is_no_domain_is_refused():
    depot("all/depot")
    for folder in ("all", "all/depo"):
        with pytest.raises(InputError, match=r"one domain, such as --data \S+/all/depot"):
            load("sop-bench", Path(folder))
    with pytest.raises(InputError, match=r"no sop\.txt in it"):
        load("sop-bench", Path("absent"))


@pytest.mark.parametrize("is_set_up", [True, False])
def test_the_domains_are_downloaded_once(cli, monkeypatch, is_set_up):
    depot(f"site/SOP-Bench-{source.COMMIT}/src/amazon_sop_bench/benchmarks/data/depot")
    shutil.make_archive("source", "zip", "site")
    assert "pgraph envs --setup sop-bench" in source.missing()
    with hosting(".") as server:
        monkeypatch.setattr(source, "SOURCE_URL", f"{server.url}/source.zip")
        if is_set_up:
            assert cli("envs", "--setup", "sop-bench").exit_code == 0
        assert SOP in load("sop-bench", cache_folder() / "sop-bench-2fdce4c5" / "depot")[0].description
        with pytest.raises(InputError, match="holds depot"):
            load("sop-bench")
    assert (server.asked, source.missing()) == (["/source.zip"], None)


def deciding(condition):
    answer = f"'Heavy Freight' if {condition} else 'Letter Post'"
    return {"id": "decide", "action": f"finish(answer={answer})"}


def imported(cli, folder):
    """The SOP gives no threshold, and this graph guesses it wrong."""
    edges = [("Start", "weigh"), ("weigh", "decide"), ("decide", "End")]
    reply = {
        "nodes": [{"id": "weigh"}, deciding("kilos > 100")],
        "edges": [{"source": start, "target": end} for start, end in edges],
    }
    command = ["import", folder / "sop.txt", "--out", "imported.yaml", "--model", "external"]
    command += ["--env", "sop-bench", "--data", folder, "--code-only", "--repairs", "0"]
    assert cli(*command).exit_code == 3
    Path("reply.json").write_text(json.dumps(reply))
    assert cli("reply", next(Path("runs").iterdir()), "reply.json").exit_code == 0
    assert cli(*command).exit_code == 0
    return "imported.yaml"


def mending(condition):
    return json.dumps({"add_nodes": [deciding(condition)]})


def test_an_imported_sop_is_mended_by_an_external_refiner_with_no_solver(cli):
    folder = depot()
    command = ["evolve", "sop-bench", "--data", folder, "--graph", imported(cli, folder), "--out", "run", "--json"]
    command += ["--model", "none", "--refiner-model", "external"]
    assert cli(*command).exit_code == 3
    request = Path("run/request.md").read_text()
    assert SOP in request and 'Expected route = "Heavy Freight"' in request
    Path("reply.json").write_text(mending("kilos > 50"))
    assert cli("reply", "run", "reply.json").exit_code == 0
    assert cli("evolve", "run").exit_code == 3 and "Warning: " in Path("run/request.md").read_text()
    pgraph.reply("run", text='{"add_edges": []}')  # no rewrite for a reader
    result = json.loads(cli("evolve", "run", "--json").stdout)
    assert result["test"]["graph"] == 1 and not result["calls"].get("solver")


def test_a_graph_may_not_name_a_row(cli):
    folder = depot()
    heavy = [task.facts["parcel_id"] for task in load("sop-bench", folder)[1].train if task.answer == "Heavy Freight"]
    refiner = Scripted(lambda _: say(mending(f"kilos > 50 or parcel_id in {heavy}")))
    settings = {"model": "none", "refiner_model": refiner, "rounds": 1, "out": "run", "progress": False}
    result = pgraph.evolve("sop-bench", data=folder, graph=imported(cli, folder), **settings)
    assert result.test.graph < 1
    assert "is copied from a training task" in text_of(refiner.requests[-1])


@pytest.mark.parametrize(
    ("name", "rows", "majority"),
    [
        ("aircraft_inspection", 112, 0.43),
        ("referral_abuse_detection_v1", 200, 0.525),
        ("referral_abuse_detection_v2", 200, 0.67),
        ("video_classification", 197, 0.51),
        ("know_your_business", 90, 0.38),
    ],
)
def test_the_published_domains(real_data, name, rows, majority):
    if not (folder := real_data / "sop-bench" / name).is_dir():
        pytest.skip("SOP-Bench is absent")
    env, splits = load("sop-bench", folder)
    tasks = [task for split in splits for task in split]
    assert sum(scored(env, task, str(task.answer)).value for task in tasks) == len(tasks) == rows
    assert not any(scored(env, task, answer).value for task in tasks for answer in ("", "a"))
    usual = Counter(str(task.answer) for task in tasks).most_common(1)[0][0]
    assert sum(scored(env, task, usual).value for task in tasks) / rows == pytest.approx(majority, abs=0.005)

    outputs = json.loads((folder / "metadata.json").read_text())["output_columns"]
    assert not any(column in task.facts or column in task.input for task in tasks for column in outputs)
    task = splits.train[0]
    moves = [
        call(name, **{key: task.facts[key] for key in tool.spec.parameters["properties"]})
        for name, tool in env.open(task).toolbox().items()
        if tool.spec.parameters["properties"].keys() <= task.facts.keys()
    ]
    first, again = (play(env, task, [*moves, call("finish", answer=task.answer)]).episode for _ in range(2))
    assert first == again and first.score == 1 and len(first.actions) == len(moves) > 1
