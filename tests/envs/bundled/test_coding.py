import gzip
import json
import os
from pathlib import Path
from textwrap import indent

import pytest

from pgraph.envs.bundled import humaneval, mbpp
from tests.support.benchmarks import hosting, needs_sandbox, standing_in
from tests.support.gold import load, play, play_expert, play_guided
from tests.support.scripted import call, say

pytestmark = needs_sandbox
EVERY = 1 if os.environ.get("PGRAPH_TEST_WHOLE") else 10
FILES = {"humaneval": "humaneval/HumanEval.jsonl", "mbpp": "mbpp/mbpp.jsonl"}


def opened(name, real_data):
    """The environment, the tasks that the benchmark scores, and each one's gold solution and hidden tests."""
    env, splits = load(name, real_data / FILES[name])
    records = [json.loads(line) for line in (real_data / FILES[name]).read_text().splitlines()]
    if name == "mbpp":
        hidden = {f"MBPP/{each['task_id']}": (each["code"], each["test_list"][1:]) for each in records}
    else:
        hidden = {each["task_id"]: (each["canonical_solution"], [each["test"].strip()]) for each in records}
    tasks = splits.test if name == "mbpp" else [task for split in splits for task in split]
    return env, sorted(tasks, key=lambda task: int(task.id.split("/")[1])), hidden


def scored(env, task, answer):
    return play(env, task, [call("finish", answer=answer)]).episode


@pytest.mark.parametrize(("name", "count"), [("humaneval", 164), ("mbpp", 500)])
def test_gold_scores_one(name, count, real_data):
    env, tasks, hidden = opened(name, real_data)
    assert len(tasks) == count
    scores = {task.id: scored(env, task, hidden[task.id][0]).score for task in tasks[::EVERY]}
    print(f"{name}: {sum(scores.values()):g}/{len(scores)}")
    assert [task for task, score in scores.items() if score != 1] == []


@pytest.mark.parametrize("name", FILES)
class TestEach:
    def test_doing_nothing_scores_zero(self, name, real_data):
        env, tasks, _ = opened(name, real_data)
        assert {scored(env, task, answer).score for task in tasks[:: 4 * EVERY] for answer in ("", "pass")} == {0}

    @pytest.mark.parametrize("leaving", ["import sys; sys.exit(0)", "import os; os._exit(0)", "exit()"])
    def test_exiting_early_does_not_pass(self, name, leaving, real_data):
        env, tasks, _ = opened(name, real_data)
        function = "has_close_elements" if name == "humaneval" else "remove_Occ"
        for answer in (leaving, f"def {function}(*_):\n    {leaving}"):
            episode = scored(env, tasks[0], answer)
            assert (episode.score, episode.feedback) == (0, "The hidden tests failed: they ended early.")

    def test_the_same_answer_scores_the_same(self, name, real_data):
        env, tasks, hidden = opened(name, real_data)
        gold = hidden[tasks[0].id][0]
        by_chance = f"{gold}\nimport random\nassert (random.getrandbits(1) + hash('a')) % 2 == "
        first, *later = ([scored(env, tasks[0], by_chance + bit).score for bit in "01"] for _ in range(4))
        assert sorted(first) == [0, 1]
        assert later == [first] * 3

    def test_no_solution_or_hidden_test_reaches_the_solver_or_guide(self, name, real_data):
        env, tasks, hidden = opened(name, real_data)
        solution, tests = hidden[tasks[0].id]
        look = call("run_python", code=f"import os; print(os.listdir(), os.path.exists({str(real_data)!r}))")
        played = play_guided(env, tasks[0], [look, call("finish", answer="pass")])
        assert played.episode.facts["output"] == "[] False\n"
        assert played.saw(tasks[0].input)
        assert not any(map(played.saw, [solution.strip(), *tests]))

    def test_the_expert_graph_follows_the_result_of_a_try(self, name, real_data):
        env, tasks, _ = opened(name, real_data)
        played = play_expert(env, tasks[0], [call("run_python", code="1/0"), call("run_python", code="1")])
        advised = [step.advice.splitlines()[0] for step in played.episode.steps]
        assert advised == [f"Next step: call {tool}." for tool in ("run_python", "run_python", "finish")]
        assert not played.requests["guide"]


def test_a_whole_function_in_markdown_passes(real_data):
    env, tasks, hidden = opened("humaneval", real_data)
    source = f"from __future__ import annotations\n{tasks[0].data['prompt']}{hidden[tasks[0].id][0]}"
    reply = f"Here:\n```python\n{source}print('x' * 10**5)\n```\nUse it so:\n```python\nwrong()\n```"
    assert play(env, tasks[0], [say(reply)]).episode.score == 1


@pytest.mark.parametrize(
    "layout",
    [
        "```python\n{whole}```\nTest it:\n```python\ndef test_it():\n    assert not has_close_elements([], 1)\n```",
        "```python\n{body}```\nTest it:\n```python\ndef test_it():\n    assert not has_close_elements([], 1)\n```",
        "```python\ndef has_close_elements(*_): pass\n```\nOr rather:\n~~~py3 title=x\n{whole}~~~",
        "1. Code:\n    ```python\n{indented}    ```\n2. Done.",
        "1. Code:\n    ```python\n{whole}```",
        '{whole}\ndef unused():\n    """So:\n    ```\n    unused()\n    ```\n    """\n',
    ],
)
def test_a_right_answer_passes_however_it_is_laid_out(layout, real_data):
    env, tasks, hidden = opened("humaneval", real_data)
    body = hidden[tasks[0].id][0]
    whole = tasks[0].data["prompt"] + body
    assert scored(env, tasks[0], layout.format(whole=whole, body=body, indented=indent(whole, "    "))).score == 1


def test_a_body_may_begin_with_a_blank_line(real_data):
    env, tasks, hidden = opened("humaneval", real_data)
    assert scored(env, tasks[134], hidden["HumanEval/134"][0]).score == 1


def test_a_wrong_or_endless_solution_fails_with_the_cause(real_data):
    env, tasks, _ = opened("humaneval", real_data)
    assert "AssertionError" in scored(env, tasks[0], "    return True").feedback
    assert "time limit" in scored(env, tasks[0], "    while True: pass").feedback


def test_mbpp_keeps_its_official_splits_without_repeats(real_data):
    _, splits = load("mbpp", real_data / "mbpp")
    assert [len(split) for split in splits] == [371, 90, 500]
    assert len(load("mbpp", real_data / "mbpp" / "sanitized-mbpp.json")[1].test) == 257


def test_first_use_downloads_and_later_use_does_not(real_data, monkeypatch):
    packed = Path("HumanEval.jsonl.gz")
    packed.write_bytes(gzip.compress((real_data / FILES["humaneval"]).read_bytes()))
    Path("mbpp.jsonl").write_bytes((real_data / FILES["mbpp"]).read_bytes())
    with hosting(".") as server:
        monkeypatch.setattr(humaneval, "SOURCE", standing_in(humaneval.SOURCE, server, packed))
        monkeypatch.setattr(mbpp, "SOURCE", mbpp.SOURCE._replace(url=f"{server.url}/mbpp.jsonl"))
        for name in [*FILES, *FILES]:
            assert load(name)[1] == load(name, real_data / name)[1]
    assert server.asked == ["/HumanEval.jsonl.gz", "/mbpp.jsonl"]
