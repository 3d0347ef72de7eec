"""Steps per second against Inspect AI's ReAct agent, and memory with many episodes in flight.

    python experiments/speed/throughput.py

The model is simulated: a server on loopback that replies after 50 ms. Each arm runs in a process of its own, once on
a few episodes so that imports and first calls are out of the way, and then timed. The arms take turns, five
times. A ratio is to the Inspect AI run of the same turn, and the median of those is reported.
"""

import asyncio
import json
import resource
import subprocess
import sys
import tempfile
import time
from statistics import median

import click

STEPS = 5
ROUTES = ["openai", "hosted_vllm"]


def serve(delay: float) -> None:
    from aiohttp import web

    async def complete(request: web.Request) -> web.Response:
        body = await request.json()
        done = sum(message["role"] == "tool" for message in body["messages"])
        last = next(each["function"]["name"] for each in body["tools"] if each["function"]["name"] != "look_up")
        name, arguments = ("look_up", {"key": str(done)}) if done < STEPS - 1 else (last, {"answer": "ok"})
        call = {"id": f"c{done}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        choice = {"index": 0, "finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": [call]}}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        await asyncio.sleep(delay)
        reply = {"id": "r", "object": "chat.completion", "created": 1, "model": "m"}
        return web.json_response({**reply, "choices": [choice], "usage": usage})

    async def main() -> None:
        app = web.Application()
        app.router.add_post("/v1/chat/completions", complete)
        await (runner := web.AppRunner(app, access_log=None)).setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
        print(runner.addresses[0][1], flush=True)
        await asyncio.to_thread(sys.stdin.read)

    asyncio.run(main())


def with_pgraph(route: str, url: str, episodes: int, at_once: int, folder: str) -> float:
    """Guided by a graph, with the journal on."""
    import pgraph

    async def look_up(key: str) -> dict[str, int]:
        """Look up a key."""
        return {"found": int(key)}

    graph = pgraph.Graph(
        nodes=[{"id": name} for name in ("Start", "look_up", "End")],
        edges=[
            {"source": "Start", "target": "look_up"},
            {"source": "look_up", "target": "look_up", "when": f"found < {STEPS - 2}"},
            {"source": "look_up", "target": "End", "when": "ALWAYS"},
        ],
    )
    env = pgraph.Environment(
        tasks={"validation": [{"input": f"Task {number}"} for number in range(episodes)]},
        tools=[look_up],
        score=lambda task, episode: episode.answer == "ok",
        simulated=True,
    )
    settings = {"model": f"{route}/m", "api_base": url, "concurrency": at_once, "out": folder}
    result = pgraph.evolve(env, graph=graph, rounds=0, test=False, progress=False, **settings)
    assert result.validation == 1
    return sum(result.calls.values())


def with_inspect(url: str, episodes: int, at_once: int, folder: str) -> float:
    import inspect_ai
    from inspect_ai.agent import react
    from inspect_ai.dataset import Sample
    from inspect_ai.model import get_model
    from inspect_ai.scorer import includes
    from inspect_ai.tool import tool

    @tool
    def look_up():
        async def execute(key: str) -> str:
            """Look up a key.

            Args:
                key: The key.
            """
            return json.dumps({"found": int(key)})

        return execute

    samples = [Sample(input=f"Task {number}", target="ok") for number in range(episodes)]
    task = inspect_ai.Task(dataset=samples, solver=react(tools=[look_up()]), scorer=includes())
    model = get_model("openai-api/local/m", base_url=url, api_key="none", memoize=False)
    (log,) = inspect_ai.eval(task, model=model, max_connections=at_once, log_dir=folder, display="none")
    assert log.results.scores[0].metrics["accuracy"].value == 1
    return sum(usage.output_tokens for usage in log.stats.model_usage.values()) / 10


def measure(arm: str, url: str, episodes: int, at_once: int) -> dict[str, float]:
    for count in (4, episodes):
        with tempfile.TemporaryDirectory() as folder:
            wall, cpu = time.perf_counter(), time.process_time()
            arguments = (url, count, at_once, folder)
            steps = with_inspect(*arguments) if arm == "inspect" else with_pgraph(arm, *arguments)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    assert steps == episodes * STEPS
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"per_second": steps / wall, "cpu_ms": 1000 * cpu / steps, "megabytes": megabytes}


def compare(arms: list[str], episodes: int, at_once: int, delay: float) -> dict[str, dict[str, float]]:
    script = [sys.executable, __file__]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*script, "--serve", str(delay)], **pipes) as server:
        url = f"http://127.0.0.1:{server.stdout.readline().strip()}/v1"
        outputs = {
            arm: subprocess.check_output([*script, "--arm", arm, url, str(episodes), str(at_once)]) for arm in arms
        }
    return {arm: json.loads(output.splitlines()[-1]) for arm, output in outputs.items()}


def _in_turn(number: int) -> list[str]:
    """Inspect AI runs between the two routes, which swap places, so that each pair is close in time."""
    first, second = ROUTES[::-1] if number % 2 else ROUTES
    return [first, "inspect", second]


def report(turns: list[dict[str, dict[str, float]]]) -> None:
    for arm in ("inspect", *ROUTES):
        speed, cpu = (median(turn[arm][figure] for turn in turns) for figure in ("per_second", "cpu_ms"))
        ratios = [turn[arm]["per_second"] / turn["inspect"]["per_second"] for turn in turns]
        ratio = f"{median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"{arm:12} {speed:5.0f} steps/s  {cpu:5.1f} ms CPU a step  {ratio}")


@click.command(help=__doc__)
@click.option("--pairs", type=click.IntRange(1), default=5, help="How often each route is paired with Inspect AI.")
@click.option("--serve", "delay", type=float, hidden=True)
@click.option("--arm", type=(str, str, int, int), hidden=True)
def main(pairs: int, delay: float | None, arm: tuple[str, str, int, int] | None) -> None:
    if delay:
        serve(delay)
    elif arm:
        print(json.dumps(measure(*arm)))
    else:
        report([compare(_in_turn(number), episodes=400, at_once=128, delay=0.05) for number in range(pairs)])
        # Slow replies, so that all the episodes really are in flight together.
        crowd = compare(["openai"], episodes=1000, at_once=1000, delay=3)["openai"]
        print(f"1,000 episodes in flight: {crowd['megabytes']:.0f} MB at most")


if __name__ == "__main__":
    main()
