"""tau2-telecom's floor: what trying every remedy scores with no diagnosis, with and without the limit on calls.

    python experiments/tau2_floor.py [--data CHECKOUT] [--split train]

No model is called. The remedies were chosen and ordered on the training tasks. Every ticket ends with a transfer to a
person, which the official score rewards where nothing helps and does not punish elsewhere.
"""

import argparse
import json
import re
from pathlib import Path
from statistics import fmean

from pgraph.core.episode import Step
from pgraph.core.loops import run_blocking
from pgraph.core.progress import Progress
from pgraph.core.purpose import Purpose
from pgraph.envs.loader import Wanted, load_environment
from pgraph.envs.splits import split_tasks
from pgraph.runtime.resume.folder import open_run, open_runner
from pgraph.runtime.settings import Settings

LIMITS = {"none": 100, "20 calls": 21}
"""In steps, of which the last is `finish`. 100 is the benchmark's own."""


def switch(tool, wanted):
    if f"is now {wanted}" not in (yield tool, {}):
        yield tool, {}


def find_line(ticket):
    number = re.search(r"\d{3}-\d{3}-\d{4}", ticket)[0]
    customer = json.loads((yield "get_customer_by_phone", {"phone_number": number}))
    for line in customer["line_ids"]:
        if json.loads((yield "get_details_by_id", {"id": line}))["phone_number"] == number:
            return {"customer_id": customer["customer_id"], "line_id": line}
    raise LookupError(number)


def service_remedies(line):
    customer = {"customer_id": line["customer_id"]}
    for bill in json.loads((yield "get_bills_for_customer", customer)):
        if bill["status"] == "Overdue":
            yield "send_payment_request", {**customer, "bill_id": bill["bill_id"]}
            yield "make_payment", {}
            yield "resume_line", line


def data_remedies(line):
    yield from switch("toggle_data", "ON")
    yield "set_network_mode_preference", {"mode": "4g_5g_preferred"}
    yield "refuel_data", {**line, "gb_amount": 2.0}
    yield "enable_roaming", line
    yield from switch("toggle_roaming", "ON")


def speed_remedies():
    yield from switch("toggle_data_saver_mode", "OFF")
    yield "disconnect_vpn", {}


def message_remedies():
    for permission in ("sms", "storage"):
        yield "grant_app_permission", {"app_name": "messaging", "permission": permission}
    yield from switch("toggle_wifi_calling", "OFF")


def remedies(ticket, reads_the_complaint):
    """Yields calls, and is sent their results. If it reads the complaint, it skips the other complaints' remedies."""
    complaint = "messages" if "MMS" in ticket else "data" if "mobile data" in ticket else "service"
    wanted = {complaint} if reads_the_complaint else {"messages", "data", "service"}
    line = yield from find_line(ticket)
    yield from switch("toggle_airplane_mode", "OFF")
    if "service" in wanted:
        yield from service_remedies(line)
    if wanted & {"service", "messages"}:
        yield "reseat_sim_card", {}
        yield "reset_apn_settings", {}
        yield "reboot_device", {}
    if wanted & {"data", "messages"}:
        yield from data_remedies(line)
    if "data" in wanted:
        yield from speed_remedies()
    if "messages" in wanted:
        yield from message_remedies()


class EveryRemedy:
    """It stops in time to transfer and finish, since an episode that meets the limit scores 0."""

    def __init__(self, reads_the_complaint):
        self.reads_the_complaint, self.key = reads_the_complaint, f"every remedy: {reads_the_complaint}"

    async def decide(self, situation):
        steps = situation.episode.steps
        if steps and steps[-1].tool == "transfer_to_human_agents":
            return Step("finish")
        calls = situation.cache.setdefault(self.key, remedies(situation.episode.input, self.reads_the_complaint))
        try:
            if len(steps) < situation.max_steps - 2:
                return Step(*calls.send(steps[-1].observation if steps else None))
        except StopIteration:
            pass
        return Step("transfer_to_human_agents", {"summary": "Every remedy was tried."})


async def play(env, tasks, agent, max_steps):
    settings, progress = Settings(max_steps=max_steps), Progress()
    with open_run(settings, {}, {}, progress) as run, open_runner(run, env, settings, progress) as runner:
        return await runner.batch(agent, tasks, Purpose("test"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--split", choices=("train", "validation", "test"), default="test")
    options = parser.parse_args()
    env = load_environment("tau2-telecom", Wanted(options.data))
    tasks = getattr(split_tasks(env, None, 0), options.split)
    print("| Remedies | Limit | Solved | Tool calls, mean and most | Needless writes, in all |\n|---|---|---|---|---|")
    for name, reads_the_complaint in {"All": False, "All for the ticket's complaint": True}.items():
        for limit, max_steps in LIMITS.items():
            episodes = run_blocking(play(env, tasks, EveryRemedy(reads_the_complaint), max_steps))
            calls = [each.measures["tool_calls"] for each in episodes]
            solved = f"{sum(each.score for each in episodes):.0f} of {len(tasks)}"
            needless = sum(each.measures["needless_writes"] for each in episodes)
            print(f"| {name} | {limit} | {solved} | {fmean(calls):.1f}, {max(calls):.0f} | {needless:.0f} |")


if __name__ == "__main__":
    main()
