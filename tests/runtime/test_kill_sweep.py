"""SIGKILL before each SQL statement that is no plain read, in the run's journal and in the desk's ledger alike."""

import contextlib
import functools
import itertools
import multiprocessing
import os
import signal
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.chains import FAULTS
from tests.support.refund_desk import MODES, desk, see_through, state, unsure
from tests.support.scripted import Scripted

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")]

STORIES = {
    "approved": (
        "A2",
        True,
        "done",
        ([("hold", 0), ("refund", 250)], ["A2.txt"], ["ben@example.com: order A2 was refunded."]),
    ),
    "denied": ("A2", False, "denied", ([("hold", 0), ("release", 0)], [], [])),
    "refused": ("A2", True, None, ([("hold", 0), ("release", 0)], [], [])),
    "rolled back": ("A3", True, None, ([("hold", 0), ("refund", 180), ("reversal", -180), ("release", 0)], [], [])),
    "a fact is given": ("A1", True, "done", ([("hold", 0), ("refund", 40)], [], [])),
    "doubts approved": ("A1", True, "done", ([("hold", 0), ("refund", 40)], ["A1.txt"], [])),
    "result denied": (
        "A1",
        False,
        "denied",
        ([("hold", 0), ("refund", 40), ("reversal", -40), ("release", 0)], [], []),
    ),
}
_BEFORE_THE_REFUND = 50


def die_at(boundary, *story, **settings):
    count, connect = itertools.count(), sqlite3.connect

    def before(statement):
        is_read = statement.lstrip().lower().startswith(("select", "pragma table", "pragma journal_mode;"))
        if not is_read and next(count) == boundary:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(path, *arguments, **keywords):
        connection = connect(path, *arguments, **keywords)
        if Path(path).name in ("run.db", "ledger.db"):
            connection.set_trace_callback(before)
        return connection

    sqlite3.connect = traced
    see_through(*story, **settings)


def faulty_tools(error, when, verifies):
    """The desk, with a refund that fails. An outage before its effect passes."""

    @functools.wraps(desk.refund)
    def refund(**arguments):
        if when == "after" or Path("passed").exists():
            desk.refund(**arguments)
        if not Path("passed").exists():
            if when == "before" and issubclass(error, OSError):
                Path("passed").touch()
            raise error("a fault")

    if not verifies:
        refund.pgraph_declaration = replace(refund.pgraph_declaration, verify=None)
    return [refund if each is desk.refund else each for each in desk.TOOLS]


def sweep(mode, story, boundaries, **settings):
    order, approves, status, right = STORIES[story]
    status = status or ("over_budget" if mode == "advised" else "escalated")  # that solver never gives up
    for kills, boundary in enumerate(boundaries):
        Path(str(boundary)).mkdir()
        with contextlib.chdir(str(boundary)):
            desk.open_desk()
            child = multiprocessing.get_context("fork").Process(
                target=die_at, args=(boundary, mode, order, approves), kwargs=settings
            )
            child.start()
            child.join()
            assert child.exitcode in (0, -signal.SIGKILL), boundary
            assert (see_through(mode, order, approves, **settings).status, state()) == (status, right), boundary
            if child.exitcode == 0:
                print(f"{mode}, {story}: {kills} kills")
                return kills
    raise AssertionError("no run outlived the boundaries")


def test_a_few_kills_during_approval_and_rollback():
    assert sweep("strict", "rolled back", itertools.count(45, 19)) >= 4


@pytest.mark.parametrize("story", ["approved", "denied", "rolled back"])
@pytest.mark.parametrize("mode", MODES)
def test_kills_leave_the_desk_right_with_no_write_repeated(mode, story):
    """Each eighth boundary, from another offset in each case. With PGRAPH_FULL_SWEEP=1, all of them."""
    stride = 1 if os.environ.get("PGRAPH_FULL_SWEEP") else 8
    offset = (3 * MODES.index(mode) + list(STORIES).index(story)) % stride
    assert sweep(mode, story, itertools.count(offset, stride)) * stride > 60


@pytest.mark.parametrize("story", ["a fact is given", "doubts approved", "result denied"])
def test_kills_around_each_question(story):
    """A node's question; or the router's, both plans' and the result's confidence, and the validator's question."""
    stride = 1 if os.environ.get("PGRAPH_FULL_SWEEP") else 8
    boundaries = itertools.count(list(STORIES).index(story) % stride, stride)
    if story == "a fact is given":
        assert sweep("strict", story, boundaries, graph="goodwill.yaml") * stride > 40
    else:
        assert sweep("planned", story, boundaries, model=Scripted(unsure)) * stride > 100


@pytest.mark.parametrize(("error", "when"), FAULTS)
def test_kills_around_a_write_that_fails(error, when):
    stride = 1 if os.environ.get("PGRAPH_FULL_SWEEP") else 18
    number = FAULTS.index((error, when))
    offset, verifies = 2 * number % stride, number % 4 in (0, 3)
    story = "refused" if when == "before" and not issubclass(error, OSError) else "rolled back"
    boundaries = itertools.count(_BEFORE_THE_REFUND + offset, stride)
    assert sweep("strict", story, boundaries, tools=faulty_tools(error, when, verifies)) > 0
