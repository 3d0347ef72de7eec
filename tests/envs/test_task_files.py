import csv
import gzip
import json
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pgraph import Environment, InputError, Task
from pgraph.envs.splits import split_tasks
from pgraph.envs.task_files import read_tasks

RECORDS = [{"id": "007", "input": "Café, or\ntea?", "answer": "3.5"}, {"id": "08", "input": "Why?", "answer": "no"}]
CSV = 'id,input,answer\n007,"Café, or\ntea?",3.5\n08,Why?,no\n'
JSONL = "".join(json.dumps(record) + "\n" for record in RECORDS)


def read(content, name):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [each.task for each in read_tasks(name)]


SAVED = {
    "clean.csv": CSV,
    "clean.jsonl": JSONL,
    "clean.json": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"version": 1, "tasks": RECORDS}),
    "windows.CSV": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "windows.jsonl": JSONL.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "german.csv": 'sep=;\nid;input;answer\n007;"Café, or\ntea?";3,5\n08;Why?;no\n',
    "tabs.tsv": 'id\tinput\tanswer\n007\t"Café, or\ntea?"\t3.5\n08\tWhy?\tno',
    "headers.csv": CSV.replace("id,input,answer", " Task ID , QUESTION,Expected Answer,"),
    "titled.csv": f"Task\nExported today,,\n\n{CSV},,\n\n",
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "packed.jsonl.gz": gzip.compress(JSONL.encode()),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(name):
    assert read(SAVED[name], name) == [Task(**record) for record in RECORDS]


def test_other_fields_are_hidden_data():
    [task] = read('input,facts,Level\nHi,"{""a"": 1}",hard', "t.csv")
    assert task == Task(id="task-1", input="Hi", facts={"a": 1}, data={"Level": "hard"})


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text(',;"\n\t|=\\ é\u2028a', max_size=8).map("x{}x".format), min_size=1, max_size=3),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_csv(texts, delimiter):
    with Path("t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("input", "answer"), *zip(texts, texts, strict=True)])
    assert [(each.task.input, each.task.answer) for each in read_tasks("t.csv")] == [(text, text) for text in texts]


BROKEN = [
    ("input,answer\nOne, two,3", "t.csv", "t.csv:2: more cells than columns"),
    ('input,answer\na,1\n"b,2\n', "t.csv", "t.csv:3: not valid CSV"),
    ("input,Answer,answer\na,1,2", "t.csv", "the column 'answer' appears twice"),
    ("text,answer\na,1", "t.csv", "no header row names the task's text"),
    ("input;answer\na;1,234", "t.csv", "t.csv:2: write '1,234' as 1.2340 or 1234"),
    (CSV.encode("cp1252"), "t.csv", "t.csv:2: the text is not UTF-8"),
    (JSONL + '{"input": ', "t.jsonl", "t.jsonl:3: not valid JSON"),
    (JSONL + '{"input": "a", "input": "b"}', "t.jsonl", "t.jsonl:3: not valid JSON: duplicate key 'input'"),
    ('{"input": "a", "Answer": 1, "answer": 2}', "t.jsonl", "the field 'answer' appears twice"),
    ('{"question": "a", "prompt": "b"}', "t.jsonl", "both 'question' and 'prompt'"),
    ('{"input": " "}', "t.jsonl", "t.jsonl:1: the record lacks"),
    ('{"input": ["a"]}', "t.jsonl", "t.jsonl:1: input"),
    ('["a"]', "t.json", "t.json: record 1: a task is an object"),
    (JSONL, "t.json", "should end in .jsonl"),
    (CSV, "t.xls", "give a file whose name ends in"),
]


@pytest.mark.parametrize(("content", "name", "message"), BROKEN, ids=[case[2] for case in BROKEN])
def test_a_broken_file_gets_its_line_and_cause(content, name, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(content, name)


def split(tasks, counts=None, seed=0):
    parts = split_tasks(Environment(tasks=tasks, score=lambda task, episode: 0), counts, seed)
    return [[task.input for task in part] for part in parts]


def pool(*texts, **more):
    return [{"input": str(text), **more} for text in texts]


@given(st.tuples(*[st.integers(1, 5)] * 3), st.integers(0, 99))
def test_splits_are_seeded_and_disjoint_and_the_test_split_ignores_the_other_sizes(counts, seed):
    tasks = pool(*range(15))
    parts = split(tasks, counts, seed)
    assert tuple(map(len, parts)) == counts and len({text for part in parts for text in part}) == sum(counts)
    assert parts == split(tasks, counts, seed)
    assert parts[2] == split(tasks, (1, 1, counts[2]), seed)[2]


def test_given_splits_are_kept():
    assert split(pool("a", split="Training") + pool("b", split="dev") + pool("c", split="TEST")) == [
        ["a"],
        ["b"],
        ["c"],
    ]
    train, validation, test = split({"train": pool(*"abc"), "test": pool("d")})
    assert (len(validation), sorted(train + validation), test) == (1, [*"abc"], ["d"])


def test_two_names_for_one_split_lose_no_task():
    assert sorted(split({"train": pool("a"), "val": pool("b"), "dev": pool("c")})[1]) == ["b", "c"]


@pytest.mark.parametrize(
    ("tasks", "counts", "message"),
    [
        (
            {"train": pool("Café  au lait"), "test": pool("cafe\u0301 au LAIT")},
            None,
            "'test-1' is the same as the train",
        ),
        ({"train": pool("a", id=1), "test": pool("b", id="1")}, None, "the task '1' appears twice"),
        (pool("a", "a", "a"), None, "copies not counted"),
        (pool("a", "b"), (1, 1, 1), "needs more than the 2 tasks"),
        ({"train": pool("a", "b"), "test": pool("c")}, (1, 1, 2), "asks for 2 test tasks"),
        (pool("a", split="holdout"), None, "the split 'holdout' is none of"),
        ([], None, "no tasks"),
    ],
)
def test_bad_splits_are_refused(tasks, counts, message):
    with pytest.raises(InputError, match=message):
        split(tasks, counts)


def amounts(*cells):
    rows = "".join(f"q{number};{cell}\n" for number, cell in enumerate(cells))
    Path("t.csv").write_text(f"input;amount\n{rows}")
    return [each.task.facts["amount"] for each in read_tasks("t.csv", columns={"facts": ["amount"]})]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["40,5", "1.250", "35"], [40.5, 1250, 35]),
        (["1.250,75", "2.000.000"], [1250.75, 2_000_000]),
        (["1.250", "0.5"], [1.25, 0.5]),
    ],
)
def test_a_point_is_read_as_the_rest_of_the_file_shows(cells, numbers):
    assert amounts(*cells) == numbers


@pytest.mark.parametrize("cells", [["35", "1.250"], ["40,5", "1.250", "2.5"]])
def test_a_point_that_could_be_either_is_refused(cells):
    with pytest.raises(InputError, match=r"t\.csv:3: .*1\.250"):
        amounts(*cells)


@pytest.mark.parametrize("name", ["ground_truth", "Reference", "ideal", "Gold Answer"])
def test_an_answer_is_found_under_its_other_names(name):
    [(_, task, _)] = read_tasks([{"input": "Why?", name: "late"}])
    assert task.answer == task.data[name] == "late"


def test_a_usual_name_outranks_one_that_may_mean_something_else():
    [(_, task, _)] = read_tasks([{"input": "Why?", "reference": "A-17", "expected": "late"}])
    assert task.answer == "late"


def test_a_run_says_when_no_task_has_an_answer(cli):
    Path("task.py").write_text(
        "import pgraph\n"
        "tasks = [{'input': f'Job {n}', 'wanted': 'late'} for n in range(8)]\n"
        "env = pgraph.Environment(tasks=tasks, score=lambda task, episode: episode.answer == task.answer)\n"
    )
    said = cli("evolve", "task.py:env", "--model", "none", "--rounds", 0).stderr
    assert "no task has an answer" in said and "wanted" in said
    named = cli("evolve", "task.py:env", "--model", "none", "--rounds", 0, "--column", "answer=wanted").stderr
    assert "no task has an answer" not in named
