import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import pgraph
from pgraph.envs.bundled import tau_bench
from pgraph.errors import InputError
from tests.support.archives import serving_zip
from tests.support.gold import load, play, play_expert, play_guided
from tests.support.scripted import call, say, text_of


@pytest.fixture(scope="module")
def checkout():
    if not os.environ.get("PGRAPH_TAU_BENCH"):
        pytest.skip("$PGRAPH_TAU_BENCH names no checkout of tau-bench")
    return Path(os.environ["PGRAPH_TAU_BENCH"])


@pytest.fixture(scope="module")
def retail(checkout):
    env, splits = load("tau-bench", checkout)
    assert list(map(len, splits)) == [500, 20, 115]
    return env, sorted(splits.test, key=lambda task: task.data["index"])


@pytest.fixture(scope="module")
def airline(checkout):
    env, splits = load("tau-bench", checkout / "tau_bench" / "envs" / "airline")
    return env, [task for split in splits for task in split]


def customer(body):
    return say("###STOP###" if body["messages"][-1]["content"] == "Done." else "I need some help.")


def gold(task):
    told = say(f"Noted: {' '.join(task.answer['outputs'])}")
    return [told, *(call(action["name"], **action["kwargs"]) for action in task.answer["actions"])]


def passed(env, tasks, moves):
    return sum(play(env, task, moves(task), user=customer).episode.score for task in tasks), len(tasks)


@pytest.mark.slow
class TestRealCheckout:
    def test_retail_gold_scores_115_of_115(self, retail):
        assert passed(*retail, gold) == (115, 115)

    def test_airline_gold_scores_50_of_50(self, airline):
        assert passed(*airline, gold) == (50, 50)

    def test_doing_nothing_scores_the_floor(self, retail, airline):
        assert passed(*retail, lambda _: []) == (7, 115)
        assert passed(*airline, lambda _: []) == (19, 50)

    def test_the_same_twice(self, retail):
        env, tasks = retail
        for moves, score in ((gold(tasks[0]), 1), ([], 0)):
            first, second = (play(env, tasks[0], moves, user=customer).episode for _ in range(2))
            assert first == second
            assert second.score == score

    def test_right_changes_fail_if_an_output_is_untold_or_the_talk_never_ends(self, retail):
        env, tasks = retail
        task = next(task for task in tasks if task.answer["outputs"])
        assert "not told" in play(env, task, gold(task)[1:], user=customer).episode.feedback
        episode = play(env, task, gold(task), user=lambda _: say("And?")).episode
        assert (episode.score, episode.status, len(episode.steps)) == (0, "step_limit", 30)

    def test_the_instruction_reaches_only_the_user(self, retail):
        env, [task, *_] = retail
        played = play_guided(env, task, [say("Who are you?"), call("calculate", expression="111 * 111")], user=customer)
        assert task.data["instruction"] in text_of(played.requests["user"][0])
        assert "12321" in played.episode.steps[1].observation
        assert "12321" not in json.dumps(played.requests["user"])
        hidden = [task.data["instruction"][:40], *tau_bench._distinctive(task)]
        assert len(hidden) > 5
        assert not any(map(played.saw, hidden))

    def test_turns_and_calls_are_located_in_the_expert_graph(self, retail):
        env, [task, *_] = retail
        wrong = call("find_user_id_by_email", email="nobody@example.com")
        *reads, write = gold(task)[1:]
        moves = [say("Who are you?"), wrong, say("Your name?"), *reads, say("Shall I?"), write]
        episode = play_expert(env, task, moves, user=customer).episode
        assert episode.score == 1
        nodes = [step.node for step in episode.steps]
        assert nodes[:5] == [None, "Ask who", "find_user_id_by_email", "Ask who", "find_user_id_by_name_zip"]
        assert nodes[-2:] == ["Talk", "exchange_delivered_order_items"]
        assert episode.steps[2].advice.startswith("Next step: call respond")
        assert episode.steps[4].advice.startswith("Next step: call get_user_details")

    @pytest.mark.parametrize("good_replies", [0, 1])
    @pytest.mark.parametrize("bad", [say(""), pgraph.Reply(say("I wou"), "cut_off"), pgraph.Reply({}, "overflow")])
    def test_a_failed_user_spoils_the_episode(self, retail, good_replies, bad):
        env, [task, *_] = retail
        replies = iter([say("Hello.")] * good_replies)
        episode = play(env, task, user=lambda _: next(replies, bad)).episode
        assert episode.is_spoiled and "user" in episode.cause

    def test_one_empty_reply_is_asked_for_again(self, retail):
        env, [task, *_] = retail
        replies = iter([say(""), say("Hello."), say("###STOP###")])
        assert play(env, task, user=lambda _: next(replies)).episode.input == "Hello."

    def test_loading_leaves_litellm_alone(self, checkout):
        code = (
            "import sys, pathlib; from pgraph.envs.loader import *;"
            "load_environment('tau-bench', Wanted(pathlib.Path(sys.argv[1]))); assert 'litellm' not in sys.modules"
        )
        subprocess.run([sys.executable, "-c", code, checkout], check=True)


def test_an_absent_or_wrong_checkout_names_the_fix(cli, tmp_path):
    result = cli("evolve", "tau-bench")
    assert result.exit_code == 2
    assert "--setup tau-bench" in " ".join(result.output.split())
    with pytest.raises(InputError, match=r"no tau_bench/envs/retail/env\.py in it.*59a200c6"):
        load("tau-bench", tmp_path)


def test_set_up_downloads_the_source(tmp_path, monkeypatch):
    assert "pgraph envs --setup tau-bench" in tau_bench.missing()
    with serving_zip(tmp_path, {f"tau-bench-{tau_bench.COMMIT}/tau_bench/envs/retail/env.py": ""}) as url:
        monkeypatch.setattr(tau_bench, "SOURCE_URL", url)
        tau_bench.set_up()
    assert tau_bench.missing() is None
