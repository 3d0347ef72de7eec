import re

import pytest

from tests.support.benchmarks import needs_sandbox
from tests.support.gold import load, play, play_expert, play_guided
from tests.support.scripted import call

pytestmark = needs_sandbox

CLEANER = """
import csv, datetime, re, statistics
header, *rows = [[" ".join(cell.split()) for cell in row] for row in csv.reader(open("table.csv"))]
rows = list({row[0]: row for row in rows if row[0].isdigit()}.values())
for row in rows:
    row[1], row[2], row[4] = row[1].title(), row[2].lower(), re.sub(r"[^\\d.]", "", row[4])
    form = SLASHES if "/" in row[3] else "%Y.%m.%d" if "." in row[3] else "%Y-%m-%d"
    row[3] = datetime.datetime.strptime(row[3], form).date()
filler = {"use the": statistics.median(float(row[4]) for row in rows if row[4]), "use 0": "0", "drop": None}[GAPS]
rows = [[*row[:4], row[4] or filler] for row in rows if row[4] or filler]
with open("cleaned.csv", "w") as file:
    csv.writer(file).writerows([header, *rows])
"""
COPY = call("run_python", code="import shutil; shutil.copy('table.csv', 'cleaned.csv')")


def gold(task):
    """Knows only what the task's text says."""
    slashes = "%d/%m/%Y" if "the day comes first" in task.input else "%m/%d/%Y"
    gaps = re.search(r"is missing, (use the|use 0|drop)", task.input)[1]
    return call("run_python", code=f"SLASHES, GAPS = {slashes!r}, {gaps!r}{CLEANER}")


def test_gold_scores_one():
    env, splits = load("data-cleaning")
    assert [play(env, task, [gold(task), call("finish")]).episode.score for task in splits.test] == [1] * 40


def test_doing_nothing_scores_zero_and_copying_the_table_next_to_it():
    env, splits = load("data-cleaning", split=(1, 1, 5))
    assert {play(env, task, [call("finish")]).episode.score for task in splits.test} == {0}
    assert max(play(env, task, [COPY]).episode.score for task in splits.test) < 0.05


def test_a_partly_right_table_scores_the_same_twice_and_names_the_column():
    def attempt(train):
        env, splits = load("data-cleaning", split=(train, 1, 1))
        spoil = "t = open('cleaned.csv').read(); open('cleaned.csv', 'w').write(t.replace('2021-', '21-'))"
        episode = play(env, splits.test[0], [gold(splits.test[0]), call("run_python", code=spoil)]).episode
        return episode.score, episode.feedback

    score, feedback = attempt(1)
    assert (score, feedback) == attempt(3)
    assert 0 < score < 1
    assert re.search(r"Wrong in: (joined|placed|hired)\.$", feedback)


def test_the_clean_table_reaches_neither_solver_nor_guide():
    env, splits = load("data-cleaning", split=(1, 1, 1))
    task = splits.test[0]
    moves = [call("read_file", path="table.csv"), call("run_python", code="import os; print(os.listdir())")]
    played = play_guided(env, task, moves)
    assert played.episode.facts["output"] == "['table.csv']\n"
    assert played.saw(task.data["dirty"][1][1])
    assert not any(played.saw(",".join(row)) for row in task.data["clean"][1:] if row not in task.data["dirty"])


def test_a_link_out_of_the_workspace_is_not_followed(tmp_path):
    env, splits = load("data-cleaning", split=(1, 1, 1))
    outside = tmp_path / "outside.csv"
    outside.write_text("\n".join(map(",".join, splits.test[0].data["clean"])))
    link = call("run_python", code=f"import os; os.symlink({str(outside)!r}, 'cleaned.csv')")
    episode = play(env, splits.test[0], [link, call("read_file", path="cleaned.csv")]).episode
    assert "FileNotFoundError" in episode.steps[1].observation
    assert episode.score == 0


@pytest.mark.parametrize("content", ["b''", "bytes(range(256))", "b'x' * 10**6", "b'\"\\r' * 99"])
def test_any_saved_file_gets_a_score(content):
    env, splits = load("data-cleaning", split=(1, 1, 1))
    save = call("run_python", code=f"open('cleaned.csv', 'wb').write({content})")
    assert play(env, splits.test[0], [save]).episode.score == 0


def test_the_expert_graph_tells_the_two_reads_apart():
    env, splits = load("data-cleaning", split=(1, 1, 1))
    moves = [call("read_file", path="table.csv"), gold(splits.test[0]), call("read_file", path="cleaned.csv")]
    steps = play_expert(env, splits.test[0], moves).episode.steps
    assert [step.node for step in steps] == [None, "inspect", "run_python", "verify"]
