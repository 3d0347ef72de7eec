import json
import re
import runpy
from collections import Counter

import pytest
from click.testing import CliRunner

import pgraph
from pgraph.envs.bundled.customer_service import cases
from pgraph.envs.bundled.customer_service.industry import industries
from pgraph.envs.loader import expert_graph
from tests.conftest import ROOT
from tests.support.gold import load, play, play_guided
from tests.support.scripted import Scripted, call, text_of

ENV, SPLITS = load("customer-service", split=(4, 3, 3))
TASKS = [task for split in SPLITS for task in split]
DEEP = next(task for task in cases(99, 0) if len(task.data["sop_case"]["calls"]) == 3 and "intent" not in task.facts)


def gold(task):
    names = [*task.data["sop_case"]["calls"], "finish"]
    return [call(name, reference=task.data["reference"]) if "look_up" in name else call(name) for name in names]


def test_gold_scores_one():
    assert {play(ENV, task, gold(task)).episode.score for task in TASKS} == {1.0}


def test_doing_nothing_scores_zero():
    assert {play(ENV, task).episode.score for task in TASKS} == {0.0}


def test_a_skipped_look_up_scores_half_each_time_and_a_second_action_scores_nothing():
    first, _, action, finish = gold(DEEP)
    assert [play(ENV, DEEP, [first, action, finish]).episode.score for _ in range(2)] == [0.5, 0.5]
    assert play(ENV, DEEP, [first, action, action, finish]).episode.score == 0


def test_no_answer_reaches_the_solver_or_the_guide():
    """Whatever is hidden may change, and they are sent just the same."""
    other = DEEP.model_copy(update={"data": {"reference": "?", "record": {}, "sop_case": {"calls": ["escalate"]}}})
    played = play_guided(ENV, DEEP, [call("finish")])
    assert played.requests == play_guided(ENV, other, [call("finish")]).requests
    requests = industries()[DEEP.facts["industry"]].requests
    assert not any(map(played.saw, [*requests, *(rule.when for each in requests.values() for rule in each.rules)]))


def test_cases_are_seeded_and_balanced():
    assert cases(20, 1) == cases(20, 1) != cases(20, 2)
    assert list(Counter((task.facts["industry"], len(task.facts)) for task in cases(20, 1)).values()) == [2] * 10


def test_the_expert_graph_has_no_warnings(cli):
    assert "no errors" in cli("check", expert_graph(ENV.name), "--env", ENV.name).stdout


@pytest.mark.slow
def test_the_expert_graph_takes_the_policys_path_on_structured_cases_with_no_model(cli):
    result = cli("test", "expert", "--env", ENV.name, "--split", "0,600,0", "--scenarios", 0, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["skipped"], report["cases"]["n"], report["score"]) == (0, 300, 300, 1)
    assert report["cases"]["path_accuracy"] == report["cases"]["outcome_accuracy"] == 1


def reader(body):
    """Knows every phrasing, and nothing of the policy."""
    text, offered = text_of(body), [tool["function"]["name"] for tool in body["tools"]]
    reference = re.search(r"[A-Z]{2}\d{4}", text)[0]
    if len(offered) == 1:
        return call(offered[0], reference=reference)
    requests = {name: each for industry in industries().values() for name, each in industry.requests.items()}
    meant = [name for name, each in requests.items() if any(p.format(reference) in text for p in each.phrasings)]
    return call("finish" if "finish" in offered else f"explore_subtree_{[*meant, 'escalate'][0]}")


def test_a_chooser_that_understands_the_request_needs_nothing_more():
    report = pgraph.test("expert", env=ENV.name, split=(0, 40, 0), scenarios=0, model=Scripted(reader))
    assert (report.cases.n, report.cases.path_accuracy) == (40, 1)


@pytest.mark.slow
def test_the_experiment(serve):
    main = runpy.run_path(str(ROOT / "experiments/customer_service.py"))["main"]
    arguments = ["--cases", "5", "--model", "openai/scripted", "--api-base", serve(reader).url]
    arms = json.loads(CliRunner().invoke(main, arguments, catch_exceptions=False).stdout)["arms"]
    assert [arm["path"]["accuracy"] for arm in arms.values()] == [1, 0, 0]
