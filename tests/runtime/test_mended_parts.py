"""A run goes on once the refiner, gate or adviser that failed is mended."""

from pathlib import Path

import pytest

import pgraph
from tests.support.parcels import HARMFUL, HELPFUL, decisions, evolve

pytestmark = pytest.mark.slow

PARTS = {
    "refiner": """
class Own(pgraph.Refiner):
    def propose(self, evidence):
        print("proposing in round", evidence.number)
        if evidence.number == 1:
            return pgraph.Edits(**{harmful})
        {line}
        return pgraph.Edits(**{helpful})
""",
    "gate": """
class Own(pgraph.Gate):
    def judge(self, candidate, search):
        {line}
        return search.number == 2
""",
    "adviser": """
class Own(pgraph.Adviser):
    def __init__(self, graph=None):
        pass

    def advise(self, situation):
        {line}
        return "Take care."
""",
}


def run(part, line):
    Path("own.py").write_text("import pgraph\n" + PARTS[part].format(line=line, harmful=HARMFUL, helpful=HELPFUL))
    return evolve(HARMFUL, HELPFUL, revisions=0, **{part: "own.py:Own"})[0]


@pytest.mark.parametrize("part", PARTS)
def test_a_run_goes_on_once_the_part_is_mended(cli, part):
    with pytest.raises(pgraph.InputError, match="ZeroDivisionError"):
        run(part, "1 / 0")
    assert run(part, "pass").status == "finished"
    with pytest.raises(pgraph.InputError, match="ZeroDivisionError"):  # nothing of the mended part is replayed
        run(part, "2 / 0")


def test_a_mended_refiner_is_not_asked_again_for_what_it_proposed(cli, capsys):
    with pytest.raises(pgraph.InputError, match="ZeroDivisionError"):
        run("refiner", "1 / 0")
    for _ in range(2):
        assert decisions(run("refiner", "pass"))[1:] == ["accepted"]
    printed = capsys.readouterr().out
    assert (printed.count("proposing in round 1"), printed.count("proposing in round 2")) == (1, 2)
