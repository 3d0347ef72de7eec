from pathlib import Path

import pytest

import pgraph
from tests.support.scripted import Scripted, advised, call


@pytest.mark.slow
def test_the_task_can_be_learned_as_it_is(cli):
    assert "pgraph evolve mine/task.py" in cli("init", "mine").stdout

    def obedient(body):
        return call("finish", answer="") if advised(body) in (None, "finish") else call(advised(body))

    result = pgraph.evolve("mine/task.py", model=Scripted(obedient), refiner="mine", progress=False)
    assert result.test.graph > 0.9 and result.test.react == 0


@pytest.mark.slow
def test_a_mined_yes_or_no_is_not_a_double_negative(cli):
    cli("init")
    whens = [edge.when for edge in pgraph.evolve("task.py", model="none", progress=False).retained.edges]
    assert {when.partition("has_receipt ")[2] for when in whens} == {"", "== true", "== false"}


def test_nothing_is_overwritten(cli):
    Path("tasks.jsonl").write_text("mine")
    done = cli("init")
    assert done.exit_code == 2 and "tasks.jsonl exists" in done.stderr
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"tasks.jsonl": "mine"}
