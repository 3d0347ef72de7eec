"""The tasks are our own, in GDPval's format. The scripted judge looks for each criterion's last word."""

import json
import re
from pathlib import Path

import pytest

from pgraph.envs.bundled import gdpval
from pgraph.errors import InputError, Stopped
from tests.support.benchmarks import hosting, needs_sandbox, save, standing_in
from tests.support.gold import load, play, play_expert, play_guided
from tests.support.scripted import call, say, text_of

pytestmark = needs_sandbox
for module in ("openpyxl", "docx", "pptx", "pypdf", "reportlab"):
    pytest.importorskip(module)

RUBRIC = {"States the total as 4711": 3, "Names the best region, Northland": 1, "Leaves in a TODO": -2}
REFERENCE = "reference_files/ab12/Sales 2024.csv"
MAKERS = {
    "xlsx": "import openpyxl; b = openpyxl.Workbook(); b.active.append(['Northland', None, 4711]); b.save(path)",
    "docx": "import docx; d = docx.Document(); d.add_paragraph('Northland')\n"
    "d.add_table(1, 1).cell(0, 0).text = '4711'; d.save(path)",
    "pptx": "import pptx; p = pptx.Presentation(); s = p.slides.add_slide(p.slide_layouts[0])\n"
    "s.shapes.title.text = 'Northland'; s.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = '4711'\n"
    "p.save(path)",
    "pdf": "from reportlab.pdfgen.canvas import Canvas; c = Canvas(path); c.drawString(9, 9, 'Northland 4711')\n"
    "c.save()",
}


def records(rubric=RUBRIC, reference=REFERENCE):
    Path(REFERENCE).parent.mkdir(parents=True, exist_ok=True)
    Path(REFERENCE).write_text("region,sales\nNorthland,4000\nSouthland,711\n")
    items = json.dumps([{"score": score, "criterion": text, "tags": []} for text, score in rubric.items()])
    return [
        {
            "task_id": f"t{n}",
            "prompt": f"Write memo {n} on sales.",
            "reference_files": [reference],
            "rubric_json": items,
        }
        for n in range(4)
    ]


def case(rubric=RUBRIC):
    env, splits = load("gdpval", save("tasks.jsonl", records(rubric)))
    return env, splits.test[0]


def judge(body):
    files, criteria = text_of(body).split("<criteria>")
    words = re.findall(r"^(\d+)\. .* (\S+)$", criteria, re.MULTILINE)
    return say(json.dumps({"verdicts": [{"number": int(n), "holds": word in files} for n, word in words]}))


def memo(text):
    return call("write_file", path="deliverables/memo.md", text=text)


@pytest.mark.parametrize("kind", MAKERS)
def test_gold_scores_one_in_each_format(kind):
    make = call("run_python", code=f"path = 'deliverables/memo.{kind}'\n{MAKERS[kind]}")
    assert play(*case(), [make, call("finish")], judge=judge).episode.score == 1


def test_doing_nothing_scores_zero_with_no_judge():
    played = play(*case(), [say("Northland 4711")], judge=judge)
    assert (played.episode.score, played.requests["judge"]) == (0, [])


@pytest.mark.parametrize(("text", "score"), [("4711", 0.75), ("4711 TODO", 0.25), ("Northland TODO", 0)])
def test_weights_count_and_give_the_same_score_twice(text, score):
    assert [play(*case(), [memo(text)], judge=judge).episode.score for _ in range(2)] == [score] * 2


def test_the_rubric_reaches_neither_solver_nor_guide():
    moves = [call("list_files"), call("read_file", path="references/Sales 2024.csv"), memo("A memo.")]
    played = play_guided(*case(), moves, judge=judge)
    assert played.episode.facts["list_files"] == ["references/Sales 2024.csv"]
    assert played.saw("Southland,711")
    assert not any(played.saw(text) for text in RUBRIC)
    assert any(f"Not met: {text}" in played.episode.feedback for text in RUBRIC)


def test_the_expert_graph_locates_each_step():
    moves = [
        call("read_file", path="references/Sales 2024.csv"),
        memo("."),
        call("read_file", path="deliverables/memo.md"),
    ]
    steps = play_expert(*case(), moves, judge=judge).episode.steps
    assert [step.node for step in steps] == [None, "read_references", "write_file", "review"]


def test_a_long_rubric_is_judged_in_parts():
    played = play(*case({f"Holds w{n}x": n for n in range(1, 61)}), [memo("w2x w30x w60x")], judge=judge)
    assert (played.episode.score, len(played.requests["judge"])) == (92 / 1830, 3)


def test_a_skipped_criterion_is_an_error():
    with pytest.raises(Stopped, match="each number from 1 to 3"):
        play(*case(), [memo("4711")], judge=lambda _: say('{"verdicts": [{"number": 1, "holds": true}]}'))


def test_a_long_file_is_read_in_pages():
    text = "".join(f"line {n} é\n" for n in range(1500)).strip()
    reads = [call("read_file", path="deliverables/memo.md", start=start) for start in (0, 12_000)]
    _, first, second, _ = play(*case(), [memo(text), *reads], judge=judge).episode.steps
    assert first.observation.removesuffix("\n[The file goes on from character 12000.]") + second.observation == text


def test_a_broken_file_or_a_link_out_of_the_workspace_shows_the_judge_nothing(tmp_path):
    (outside := tmp_path / "outside.txt").write_text("Northland 4711")
    code = f"import os; os.symlink({str(outside)!r}, 'deliverables/a.txt'); open('deliverables/b.xlsx', 'w')"
    played = play(*case(), [call("run_python", code=code)], judge=judge)
    assert text_of(played.requests["judge"][0]).count("cannot be opened") == 2
    assert played.episode.score == 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"reference": "../x.txt"}, "tasks.jsonl:1: .* not a path inside"),
        ({"reference": "gone.txt"}, "'gone.txt' is not in"),
        ({"rubric": {"A fault": -1}}, "no criterion has a score above 0"),
    ],
)
def test_bad_records_are_refused_before_any_call(changes, message):
    with pytest.raises(InputError, match=message):
        load("gdpval", save("tasks.jsonl", records(**changes)))


def test_records_and_references_are_downloaded_once_and_the_cache_serves_as_data(monkeypatch):
    with hosting(".") as server:
        monkeypatch.setattr(gdpval, "REPOSITORY", server.url)
        monkeypatch.setattr(gdpval, "SOURCE", standing_in(gdpval.SOURCE, server, save("train.parquet", records())))
        for data in (None, None, Path("cache/pgraph/gdpval")):
            env, splits = load("gdpval", data)
            assert play(env, splits.test[0], [call("read_file", path="references/Sales 2024.csv")]).saw("Southland")
    assert server.asked == ["/train.parquet", "/reference_files/ab12/Sales%202024.csv"]
