import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgraph.envs.bundled import hotpotqa
from tests.support.benchmarks import hosting, save, standing_in
from tests.support.gold import load, play, play_expert, play_guided
from tests.support.scripted import call, say, text_of


@pytest.fixture(scope="module")
def real(real_data):
    return load("hotpotqa", real_data / "hotpotqa")


def records(real_data, name):
    return json.loads((real_data / "hotpotqa" / f"{name}_distractor.json").read_text())


@pytest.mark.slow
def test_gold_finds_its_paragraphs_and_scores_one(real, real_data):
    env, splits = real
    titles = {str(each["_id"]): dict(each["supporting_facts"]) for each in records(real_data, "dev")}
    assert [len(split) for split in splits] == [100, 100, 199]
    for task in splits.test:
        moves = [*(call("search", query=title) for title in titles[task.id]), call("finish", answer=task.answer)]
        episode = play(env, task, moves).episode
        assert episode.score == 1
        for step in episode.actions:
            assert step.observation.startswith(f"{step.arguments['query']}: ")


def test_doing_nothing_scores_zero(real):
    env, splits = real
    assert {play(env, task, [call("finish", answer="")]).episode.score for task in splits.test[:10]} == {0}


def test_the_same_moves_score_the_same(real):
    env, splits = real
    task = next(task for task in splits.test if len(task.answer.split()) > 1)
    moves = [call("search", query=task.input), call("finish", answer=f"perhaps {task.answer}")]
    first, second = (play(env, task, moves).episode for _ in range(2))
    assert first == second
    assert 0 < first.score < 1


def test_exact_match_stands_beside_f1(real):
    env, splits = real
    task = splits.test[0].model_copy(update={"answer": "Eiffel Tower"})
    for answer, exact in ("the eiffel tower.", 1), ("Tower", 0):
        assert play(env, task, [call("finish", answer=answer)]).episode.measures == {"exact_match": exact}


@pytest.mark.parametrize(
    ("answer", "score", "asked"), [("eiffel tower", 1, 0), ("La Tour Eiffel", 1, 1), ("Big Ben", 0, 1), (" ", 0, 0)]
)
def test_a_judge_decides_what_is_neither_exact_nor_empty(real_data, answer, score, asked):
    def judge(body):
        assert "The Eiffel Tower" in text_of(body)
        return say(json.dumps({"verdict": "YES" if "La Tour" in text_of(body) else "NO"}))

    env, splits = load("hotpotqa-judged", real_data / "hotpotqa")
    task = splits.test[0].model_copy(update={"answer": "The Eiffel Tower"})
    played = play_expert(env, task, [call("search", query="x"), call("finish", answer=answer)], judge=judge)
    assert (played.episode.score, len(played.requests["judge"])) == (score, asked)
    assert played.episode.measures["f1"] == hotpotqa.f1(answer, task.answer)
    assert not played.saw(task.answer)


def test_no_answer_is_not_right_where_the_expected_one_is_all_articles(real_data):
    env, splits = load("hotpotqa-judged", real_data / "hotpotqa")
    task = splits.test[0].model_copy(update={"answer": "The The"})
    assert play(env, task, [call("finish", answer="")]).episode.score == 0


def test_the_answer_reaches_neither_solver_nor_guide(real):
    env, splits = real
    task = splits.test[0].model_copy(update={"answer": "a secret phrase"})
    played = play_guided(env, task, [call("search", query=task.input), call("lookup", keyword="secret")])
    assert played.saw(task.input)
    assert not played.saw(task.answer)


def test_the_expert_graph_locates_each_step(real):
    env, splits = real
    steps = play_expert(env, splits.test[0], [call("search", query="x"), call("lookup", keyword="x")]).episode.steps
    assert [step.node for step in steps] == [None, "search", "lookup"]


@pytest.mark.parametrize(
    ("answer", "expected", "score"),
    [
        ("The Eiffel Tower!", "eiffel tower", 1),
        ("Paris, France", "Paris", 2 / 3),
        ("yes it is", "yes", 0),
        ("", "a", 0),
    ],
)
def test_f1_is_the_official_one(answer, expected, score):
    assert hotpotqa.f1(answer, expected) == pytest.approx(score)


@given(st.text("ab nothe,.", max_size=20), st.text("ab nothe,.", max_size=20))
def test_f1_is_symmetric_and_bounded(one, other):
    assert 0 <= hotpotqa.f1(one, other) == hotpotqa.f1(other, one) <= 1


@pytest.mark.slow
def test_the_download_in_the_hubs_form_gives_the_same_tasks(real, real_data, monkeypatch):
    def hub_form(record):
        titles, sentences = zip(*record["context"], strict=True)
        context = {"title": list(titles), "sentences": list(sentences)}
        return {
            "id": str(record["_id"]),
            "question": record["question"],
            "answer": record["answer"],
            "context": context,
        }

    with hosting(".") as server:
        for name in ("train", "dev"):
            path = save(f"{name}.parquet", list(map(hub_form, records(real_data, name))))
            monkeypatch.setattr(hotpotqa, name.upper(), standing_in(getattr(hotpotqa, name.upper()), server, path))
        assert load("hotpotqa")[1] == real[1]
    assert hotpotqa.missing() is None
