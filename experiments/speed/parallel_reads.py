"""How long a plan of four independent slow reads takes, beside one read and four in a row. The model is scripted.

python experiments/speed/parallel_reads.py
"""

import argparse
import json
import tempfile
import time
from statistics import median

import pgraph


class Planner(pgraph.Model):
    def __init__(self, steps):
        self.steps = steps

    async def complete(self, request):
        name = request.tools[0].name
        arguments = {"steps": self.steps} if name == "submit_plan" else {"message": "Done."}
        function = {"name": name, "arguments": json.dumps(arguments | {"confidence": 1})}
        call = {"id": "1", "type": "function", "function": function}
        return pgraph.Reply({"role": "assistant", "content": None, "tool_calls": [call]})


def timed(count, independent, seconds):
    @pgraph.tool(effect="read", parallel=True)
    def fetch(page: int) -> int:
        time.sleep(seconds)
        return page

    after = {"after": []} if independent else {}
    model = Planner([{"tool": "fetch", "arguments": {"page": page}, **after} for page in range(count)])
    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        result = pgraph.run(None, [fetch], mode="planned", model=model, out=out)
        took = time.perf_counter() - started
    assert (result.status, len(result.path)) == ("done", count), result.message
    return took


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="that each read sleeps")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    plans = {"one read": (1, True), "four independent reads": (4, True), "four reads in a row": (4, False)}
    timed(1, True, 0)  # imports
    rounds = [[timed(*plan, options.seconds) for plan in plans.values()] for _ in range(options.repeats)]
    for name, times in zip(plans, zip(*rounds, strict=True), strict=True):
        print(f"{name:24}{median(times):6.2f} s")


if __name__ == "__main__":
    main()
