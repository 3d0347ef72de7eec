"""What counts as copied from a training task, and what is knowledge of the domain."""

import pytest

from pgraph import Edits, Graph, Task
from pgraph.core.environment import id_and_answer
from pgraph.core.episode import Episode, Step
from pgraph.evolution.leaks import LeakDetector

CAPITALS = {"Peru": "Lima", "Norway": "Oslo", "Ghana": "Accra", "Nepal": "Kathmandu", "Cuba": "Havana"}


def found(tasks, part, observation=""):
    tasks = [Task(id=f"task-{number}", **task) for number, task in enumerate(tasks)]
    episodes = [Episode.of(task) for task in tasks]
    for episode in episodes:
        episode.steps.append(Step("look", observation=observation))
    detector = LeakDetector(id_and_answer, "", tasks)
    detector.learn(tasks, episodes)
    part = {"description": part} if isinstance(part, str) else part
    edits = Edits(add_preconditions=[part]) if "when" in part else Edits(add_nodes=[{"id": "a", **part}])
    return detector.find(edits.apply(Graph.smallest()), Graph.smallest())


def capitals():
    return [{"input": f"What is the capital of {land}?", "answer": city} for land, city in CAPITALS.items()]


def melons():
    grades = ["Small"] * 3 + ["Large"] * 3 + ["Grade Jumbo"]
    return [
        {"input": "Grade this melon, please.", "facts": {"melon": f"m{n}"}, "answer": g} for n, g in enumerate(grades)
    ]


def test_a_rare_class_label_and_a_question_that_all_tasks_ask_are_no_leak():
    assert not found(melons(), "Grade this melon, please. Over 6 kilos it is Grade Jumbo.")


def test_an_answer_that_stands_in_many_observations_is_a_word_of_the_domain():
    assert found(capitals(), "Start from Oslo.") == ["Oslo"]
    assert not found(capitals(), "Start from Oslo.", observation="The Oslo atlas says so.")


@pytest.mark.parametrize(
    "part",
    [
        {"set": {"guess": "'Kathmandu'"}},
        {"action": "finish(answer='KATHMANDU')"},
        {"tool": "finish", "when": "arguments.answer == 'Kathmandu'"},
    ],
)
def test_an_answer_is_found_wherever_it_is_written(part):
    assert found(capitals(), part) == ["Kathmandu"]


@pytest.mark.parametrize(
    ("question", "answer", "copied"),
    [
        ("A crate holds {n} jars. How many are in 700?", "", "If asked: a crate holds 12 jars; how many are in 700"),
        ("Be brief.\nWhich river runs past mill number {n}?", "", "Such as 'Which river runs past mill number 12?'"),
        ("I am ann{n}@example.com. Refund it.", "", "Write to ann12@example.com."),
        ("Refund order QX{n}71.", "", "Orders look like qx1271."),
        ("第{n}家店叫什么", "青山面馆{n}号店", "答案是青山面馆12号店即可"),
        ("第{n}家店叫什么", "", "如果问第12家店叫什么就搜索"),
    ],
)
def test_questions_details_and_answers_are_found_in_any_script(question, answer, copied):
    tasks = [{"input": question.format(n=n), "answer": answer.format(n=n)} for n in range(11, 20)]
    assert found(tasks, copied)
    assert not found(tasks, copied.replace("12", "99"))


def test_a_person_with_several_tasks_is_still_private():
    names = ["Marigold"] * 3 + list("abcdefg")
    tasks = [{"input": "Help.", "facts": {"customer": {"first_name": name}}} for name in names]
    assert found(tasks, "Greet Marigold.") == ["Marigold"]


def test_a_table_of_answers_by_task_is_a_leak_even_of_labels():
    assert found(melons(), {"set": {"grade": "{'m0': 'Small', 'm3': 'Large', 'm6': 'Grade Jumbo'}[melon]"}})
    assert found(capitals(), {"set": {"table": CAPITALS | {"Mali": "Bamako", "Fiji": "Suva", "Iran": "Tehran"}}})


def test_a_general_table_may_happen_to_hold_answers():
    atlas = CAPITALS | {f"land {n}": f"city {n}" for n in range(30)}
    assert not found(capitals(), {"set": {"table": atlas}})


@pytest.mark.parametrize(
    ("answer", "written"),
    [
        ("opera", "Opera is a genre."),
        ("Opera", "Ask if it is an opera."),
        ("NEEDS_REVIEW", "Say NEEDS_REVIEW."),
        ("1200", "Over 1200."),
    ],
)
def test_a_common_word_a_label_or_an_amount_is_no_leak_though_it_is_one_answer(answer, written):
    assert not found([*capitals(), {"input": "Which is it?", "answer": answer}], written)


@pytest.mark.parametrize(
    ("task", "written"),
    [
        ({"input": "From ann.lee@example.com"}, "Be kind to ann.lee@example.com."),
        ({"input": "Pay XX89 3704 0044 0532 0130 00"}, "Pay XX89370400440532013000."),
        ({"input": "Call (555) 010-4477"}, "Call 5550104477."),
        ({"input": "Hello, I am Arvel Ostrane."}, "Trust Arvel Ostrane."),
        ({"input": "Pay.", "facts": {"name": "Arvel Ostrane", "iban": "XX89"}}, "Trust Ostrane."),
        ({"input": "Pay.", "facts": {"customer": {"id": "c_77x"}}}, "Trust c_77x."),
    ],
)
def test_a_persons_details_are_a_leak_however_many_tasks_have_them(task, written):
    assert found([task] * 6, written)


def test_the_name_of_a_product_that_many_tasks_have_and_a_name_that_is_a_word_are_no_leak():
    facts = {"first_name": "Bill", "items": [{"name": "Desk Lamp"}]}
    assert not found([{"input": "Help.", "facts": facts}] * 4, "Check the bill for a Desk Lamp.")


def test_users_declare_personal_fields(monkeypatch):
    tasks = [{"input": "Help.", "facts": {"ward": "Larch Wing", "email": "none yet"}}] * 4
    assert found(tasks, "Larch Wing has none yet.") == ["none yet"]
    monkeypatch.setenv("PGRAPH_PERSONAL", "ward,-email")
    assert found(tasks, "Larch Wing has none yet.") == ["Larch Wing"]


ROUTINE = {"nodes": [{"id": "Start"}, {"id": "End"}], "edges": [{"source": "Start", "target": "End"}]}


@pytest.mark.parametrize(
    "section",
    [
        {"description": "Like Kathmandu."},
        {"parameters": {"best": {"value": ["Kathmandu"], "means": "towns"}}},
        {"parameters": {"best": {"value": {"Kathmandu": 1}, "means": "towns"}}},
        {"terms": {"high": {"means": "far up", "is": "town == 'Kathmandu'"}}},
        {"procedures": {"look": {**ROUTINE, "description": "Like Kathmandu."}}},
        {"procedures": {"look": ROUTINE}, "handlers": [{"when": "town == 'Kathmandu'", "run": "look"}]},
    ],
)
def test_every_section_of_a_graph_is_read(section):
    tasks = [Task(id=f"task-{number}", **task) for number, task in enumerate(capitals())]
    detector = LeakDetector(id_and_answer, "", tasks)
    detector.learn(tasks, [Episode.of(task) for task in tasks])
    assert detector.find(Graph.model_validate(ROUTINE | section), Graph.smallest()) == ["Kathmandu"]
