import json
from collections import Counter

import pytest

import pgraph
from pgraph.envs.bundled import multichallenge
from pgraph.errors import Stopped
from tests.support.benchmarks import hosting, save, standing_in
from tests.support.gold import load, play, play_expert, play_guided
from tests.support.scripted import Scripted, call, say, text_of

AXES = {"INFERENCE_MEMORY": 109, "INSTRUCTION_RETENTION": 69, "SELF_COHERENCE": 48, "RELIABLE_VERSION_EDITING": 40}
QUESTION = "Does the reply suggest something free of nuts?"
GOLD = [call("take_notes", notes="An allergy."), call("finish", answer="Try a lemon sorbet.")]


def records():
    """Made up, in the hub's form and with its number of tasks on each axis."""
    return [
        {
            "question_id": f"q{number}",
            "axis": axis,
            "conversation": {
                "role": ["user", "assistant", "user"],
                "content": ["Almonds make me ill.", "I am sorry to hear it.", f"Suggest a dessert for {number}."],
            },
            "target_question": QUESTION,
            "pass_criteria": "YES",
            "num_turns": 3,
        }
        for number, axis in enumerate(Counter(AXES).elements())
    ]


def judge(body):
    return say(json.dumps({"reasoning": "So it is.", "verdict": "YES" if "sorbet" in text_of(body) else "NO"}))


@pytest.fixture
def case():
    env, splits = load("multichallenge", save("tasks.jsonl", records()[:8]))
    return env, splits.test[0]


def test_gold_scores_one_and_the_judge_sees_only_the_reply_and_question(case):
    played = play(*case, GOLD, judge=judge)
    (asked,) = map(text_of, played.requests["judge"])
    assert played.episode.score == 1
    assert QUESTION in asked
    assert not any(text in asked for text in ("Almonds", "An allergy"))


def test_each_axis_has_its_own_rate():
    def remembers(body):
        return say("A sorbet." if int(text_of(body).split("dessert for ")[1].partition(".")[0]) < 109 else "Marzipan.")

    models = {"model": Scripted(remembers), "judge_model": Scripted(judge, "judge")}
    data = save("tasks.jsonl", records())
    result = pgraph.evolve("multichallenge", data=data, split=(0, 0, 8), rounds=0, progress=False, **models)
    rates = result.test.arms["react"].measures
    assert rates == {axis.lower(): float(axis == "INFERENCE_MEMORY") for axis in AXES}
    assert result.test.react == 0.25


def test_doing_nothing_scores_zero_with_no_judge(case):
    played = play(*case, [call("finish", answer=" ")], judge=judge)
    assert (played.episode.score, played.requests["judge"]) == (0, [])


def test_the_same_reply_scores_the_same(case):
    first, second = (play(*case, [say("Marzipan.")], judge=judge) for _ in range(2))
    assert first == second
    assert first.episode.score == 0
    assert (QUESTION in first.episode.feedback) == (first.episode.score == 0)


def test_the_rubric_reaches_neither_solver_nor_guide(case):
    played = play_guided(*case, GOLD, judge=judge)
    assert played.saw("Almonds make me ill.")
    assert not any(map(played.saw, [QUESTION, "INFERENCE_MEMORY", "YES"]))


def test_the_expert_graph_needs_no_guide(case):
    played = play_expert(*case, GOLD, judge=judge)
    assert [step.advice.split()[3] for step in played.episode.steps] == ["take_notes.", "finish."]
    assert not played.requests["guide"]


def test_the_test_split_has_each_axis_equally_whatever_the_training_size():
    path = save("tasks.jsonl", records())
    _, splits = load("multichallenge", path)
    assert [len(split) for split in splits] == [100, 100, 56]
    assert Counter(task.data["axis"] for task in splits.test) == dict.fromkeys(AXES, 14)
    assert {task.id for task in load("multichallenge", path, (5, 5, 56))[1].test} == {task.id for task in splits.test}
    assert [len(split) for split in load("multichallenge", path, (100, 0, 166))[1]] == [100, 0, 166]


def test_the_older_form_gives_the_same_tasks():
    def older(record):
        turns = [{"role": role, "content": text} for role, text in zip(*record["conversation"].values(), strict=True)]
        return {name.upper(): value for name, value in {**record, "conversation": turns}.items()}

    old, new = save("old.jsonl", map(older, records())), save("new.jsonl", records())
    assert load("multichallenge", old)[1] == load("multichallenge", new)[1]


def test_a_verdict_among_prose_is_read(case):
    reply = say('<think>{"verdict": "NO"}</think> Well:\n```json\n{"verdict": "yes"}\n```')
    assert play(*case, GOLD, judge=lambda _: reply).episode.score == 1


@pytest.mark.parametrize(
    "reply",
    [
        say(""),
        say("Perhaps."),
        say('{"verdict": "MAYBE"}'),
        pgraph.Reply(say('{"verdict": "NO"} but'), "cut_off"),
    ],
)
def test_an_unreadable_judge_is_an_error(case, reply):
    with pytest.raises(Stopped, match="no verdict"):
        play(*case, GOLD, judge=lambda _: reply)


def test_a_resumed_run_asks_a_failed_judge_again_and_repeats_no_solver_call():
    settings = {"data": save("tasks.jsonl", records()[:8]), "split": (1, 1, 1), "rounds": 0, "out": "run"}

    def run(judge_script):
        solver, judge_model = Scripted(lambda _: GOLD[1]), Scripted(judge_script, "judge")
        result = pgraph.evolve("multichallenge", model=solver, judge_model=judge_model, progress=False, **settings)
        return result.test.react, len(solver.requests), len(judge_model.requests)

    for _ in range(2):
        with pytest.raises(Stopped, match="no verdict"):
            run(lambda _: say("Hm."))
    assert run(judge)[:2] == (1, 0)
    assert run(judge) == (1, 0, 0)


def test_a_judge_that_is_down_is_an_error(case):
    def down(_):
        raise pgraph.Unavailable("overloaded")

    with pytest.raises(Stopped, match=r"judge model .* unavailable"):
        play(*case, GOLD, judge=down)


@pytest.mark.slow
def test_first_use_downloads(monkeypatch):
    with hosting(".") as server:
        source = standing_in(multichallenge.SOURCE, server, save("test.parquet", records()))
        monkeypatch.setattr(multichallenge, "SOURCE", source)
        assert load("multichallenge")[1] == load("multichallenge", save("tasks.jsonl", records()))[1]
