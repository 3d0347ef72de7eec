"""Each experiment file, shrunk, on each of its environments, against a scripted server."""

import json
import os
import re
from importlib import import_module
from pathlib import Path

import pytest
import yaml

from pgraph.envs import sandbox
from pgraph.envs.loader import BUNDLED
from tests.support.benching import REPLIES
from tests.support.benchmarks import save
from tests.support.scripted import call, called, say, text_of

pytestmark = pytest.mark.slow
FILES = {file: yaml.safe_load(file.read_text()) for file in (Path(__file__).parents[1] / "experiments").glob("*.yaml")}
CASES = [(file, env) for file, fields in sorted(FILES.items()) for env in fields.get("envs") or [fields["env"]]]
REAL = {"hotpotqa": "hotpotqa", "alfworld": "alfworld", "humaneval": "humaneval/HumanEval.jsonl"}
REAL |= {"mbpp": "mbpp/mbpp.jsonl", "hotpotqa-judged": "hotpotqa"}
NEEDS = {"alfworld": ["alfworld"], "bfcl": ["mpmath"], "gdpval": ["openpyxl", "docx", "pptx", "pypdf", "reportlab"]}
MADE_UP = {
    "gdpval": lambda n: {
        "task_id": f"t{n}",
        "prompt": f"Write memo {n}.",
        "reference_files": [],
        "rubric_json": '[{"score": 1, "criterion": "Is short"}]',
    },
    "multichallenge": lambda n: {
        "question_id": f"q{n}",
        "axis": "INFERENCE_MEMORY",
        "conversation": {"role": ["user"], "content": [f"Suggest a dessert for {n}."]},
        "target_question": "Is it sweet?",
        "pass_criteria": "YES",
    },
}
VALUES = {"string": "1", "integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}
EDITS = {"add_edges": [{"source": "Start", "target": "End", "condition": "Nothing is left to do."}]}
VERDICT = {"reasoning": "So.", "verdict": "YES", "verdicts": [{"number": 1, "holds": True}]}


def everyone(body):
    if tools := [tool["function"] for tool in body.get("tools") or ()]:
        names = [tool["name"] for tool in tools]
        tool = tools[names.index("finish") if "finish" in names and called(body) else -1]
        fields = tool["parameters"].get("properties", {})
        return call(
            tool["name"], **{k: VALUES.get(fields[k].get("type")) for k in tool["parameters"].get("required", ())}
        )
    replies = {**REPLIES, '{"add_nodes"': EDITS, '"verdict': VERDICT}
    return say(next((json.dumps(reply) for sign, reply in replies.items() if sign in text_of(body)), "Go on."))


def data_for(env, request):
    for module in NEEDS.get(env, ()):
        pytest.importorskip(module)
    if env in ("gdpval", "humaneval", "mbpp", "data-cleaning") and sandbox.missing(""):
        pytest.skip("bubblewrap does not run here")
    if env == "bfcl":
        import_module(BUNDLED[env]).set_up()
    if env == "tau-bench":
        return os.environ.get("PGRAPH_TAU_BENCH") or pytest.skip("$PGRAPH_TAU_BENCH names no checkout of tau-bench")
    if env in MADE_UP:
        return save("tasks.jsonl", list(map(MADE_UP[env], range(8))))
    return request.getfixturevalue("real_data") / REAL[env] if env in REAL else None


@pytest.mark.parametrize(("file", "env"), CASES, ids=[f"{file.stem}-{env}" for file, env in CASES])
def test_it_runs(file, env, request, cli, serve):
    fields, data = FILES[file], data_for(env, request)
    models = ["openai/a", "openai/b"][: len(fields.get("models", "1"))]
    command = ["bench", file, "--models", ",".join(models), "--api-base", serve(everyone).url, "--out", "out", "--json"]
    command += ["--judge-model", models[0]]
    command += ["--split", "3,1,1", "--set", "max_steps=3", "--rounds", min(1, fields.get("rounds", 1))]
    command += ["--only", env] * ("envs" in fields) + ["--data", data] * bool(data)
    ran = cli(*command)
    assert ran.exit_code == 0, ran.stderr
    tables = json.loads(ran.stdout)["tables"]
    assert [(table["env"], table["model"]) for table in tables] == [(env, model) for model in models]
    expected = 10 if fields["methods"] == "all" else len(fields["methods"]) + 3 * ("ablations" in fields["methods"])
    assert {len(table["methods"]) for table in tables} == {expected + len(fields.get("variants", ()))}
    free = {name for table in tables for name, each in table["methods"].items() if not each["tokens"]}
    assert free <= {"strict"}  # it asks no model where facts decide
    assert env in Path("out/bench.md").read_text()


@pytest.mark.parametrize("name", ["main-table.yaml", "construction-modes.yaml"])
def test_the_rounds_make_one_pass_over_the_training_tasks(name):
    root = Path(__file__).parents[1]
    manual = (root / "docs" / "bench.md").read_text()
    for env, own in FILES[root / "experiments" / name]["envs"].items():
        train = int(re.search(rf"^\| \[?`{env.removesuffix('-judged')}`\S* \| (\d+)", manual, re.MULTILINE)[1])
        assert (own["rounds"] - 1) * own["batch"] < train <= own["rounds"] * own["batch"], env
