"""Episodes a second on one worker and on two, in an environment whose tool only computes. It needs two idle cores.

    python -m experiments.scale.workers

Throughput is timed on the test of the graph, after ReAct's has warmed the workers. The model is simulated and instant.
The same sums in bare processes show what the machine itself gives at that moment.
"""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import psutil

import pgraph
from experiments.scale.simulated import Clerk
from pgraph.core.progress import Progress

WORK, TASKS, TRIES = 6_000_000, 72, 5


def compute(work: int) -> int:
    return sum(number * number % 7 for number in range(work))


def reship() -> None:
    """Send the order again."""


def finish() -> None:
    """Close the ticket."""


class Stopwatch(Progress):
    """Of the latest stage: the time, and the CPU time of the run's process and of the scheduler's."""

    def stage(self, label: str, total: int | None = None) -> None:
        self._processes = [psutil.Process(), *psutil.Process().children()]
        self._started = self._now()

    def advance(self) -> None:
        self.seconds = [now - then for now, then in zip(self._now(), self._started, strict=True)]

    def _now(self) -> list[float]:
        return [time.perf_counter(), *(sum(process.cpu_times()[:2]) for process in self._processes)]


def measure(workers: int, tasks: int, work: int) -> list[float]:
    """Seconds for an episode of three steps."""

    def look_up_order() -> int:
        """Get the order's details."""
        return compute(work)

    env = pgraph.Environment(
        tasks={"test": [{"input": f"Ticket {number}"} for number in range(tasks)]},
        tools=[look_up_order, reship, finish],
        score=lambda task, episode: episode.tools == ["look_up_order", "reship"],
        simulated=True,
        thread_safe=False,
    )
    with tempfile.TemporaryDirectory() as out:
        result = pgraph.evolve(env, model=Clerk(), rounds=0, workers=workers, out=out, progress=(watch := Stopwatch()))
    assert result.test and result.test.graph == 1
    return [seconds / tasks for seconds in watch.seconds]


def bare(processes: int) -> float:
    with ProcessPoolExecutor(processes) as pool:
        started = time.perf_counter()
        list(pool.map(compute, [WORK] * (TASKS // 3)))
        return time.perf_counter() - started


def main() -> None:
    for _ in range(TRIES):
        (one, *_), (two, *_) = measure(1, TASKS, WORK), measure(2, TASKS, WORK)
        print(f"one worker: {1 / one:.2f} episodes/s; two: {one / two:.2f} times; bare: {bare(1) / bare(2):.2f} times")
    _, run, scheduler = measure(2, 200, work=0)
    print(f"CPU for an empty episode: {1000 * run:.1f} ms in the run, {1000 * scheduler:.1f} ms in the scheduler")


if __name__ == "__main__":
    main()
