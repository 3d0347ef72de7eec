"""Opening a run: its folder, models, budget and runner."""

import os
import secrets
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from pgraph.core.attachment import PROXIED
from pgraph.core.environment import Environment
from pgraph.core.model import Model, Role
from pgraph.core.plugins import PartError
from pgraph.core.progress import Progress
from pgraph.core.text import digest
from pgraph.core.tools.tool import Tool
from pgraph.documents.files import write_text
from pgraph.documents.safe_yaml import to_yaml
from pgraph.errors import InputError
from pgraph.runtime.external.agent import OwnAgentRunner
from pgraph.runtime.external.usage import Meter
from pgraph.runtime.llm.budget import Budget
from pgraph.runtime.llm.gateway import ModelGateway
from pgraph.runtime.resume.changes import PART_FAILED, SCORER_FAILED, claim, reuse_replies
from pgraph.runtime.resume.data_files import DataFiles
from pgraph.runtime.resume.identity import PARTS, SCORER
from pgraph.runtime.runner import Runner
from pgraph.runtime.scorer import ScorerError
from pgraph.runtime.settings import Settings
from pgraph.runtime.tools.breakage import Breakage
from pgraph.runtime.user_code import can_interrupt
from pgraph.runtime.workers.pool import on_workers
from pgraph.store.database import DATABASE, open_database
from pgraph.store.journal import Journal
from pgraph.store.records import Records


@dataclass(frozen=True)
class OpenRun:
    journal: Journal
    records: Records
    budget: Budget
    models: ModelGateway
    files: DataFiles


def new_folder(name: str) -> Path:
    stem = "".join(letter for letter in name.replace(" ", "-") if letter.isalnum() or letter in "-_")
    return Path("runs") / f"{stem}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


@contextmanager
def open_run(
    settings: Settings, identity: dict[str, Any], models: dict[Role, Model], progress: Progress
) -> Iterator[OpenRun]:
    in_place = bool(settings.reuse and settings.out and settings.reuse.resolve() == settings.out.resolve())
    with open_database(settings.out) as db:
        journal, records = Journal(db), Records(db)
        files = claim(settings.out, identity, records, journal, in_place, progress)
        if settings.reuse and not in_place:
            count = reuse_replies(settings.reuse, identity, records, journal)
            progress.note(f"{count:,} stored replies of {settings.reuse} are used wherever the request is the same.")
        resolved = settings.model_dump(mode="json", exclude_none=True)
        notes = list(dict.fromkeys(note for model in models.values() for note in model.notes))
        records.set("settings", resolved)
        records.set("notes", notes)
        if settings.out:
            versions = records.get("versions")[-1]
            _write_settings(settings.out / "settings.yaml", {"settings": resolved, "versions": versions}, progress)
        for note in notes:
            progress.note(note)
        budget = Budget(settings.max_calls, settings.budget_usd, journal.usage())
        progress.spent(budget.spent)
        try:
            with files.watching() if SCORER in identity.get(PARTS, ()) else nullcontext():
                gateway = ModelGateway(models, journal, budget, settings.retries, progress)
                yield OpenRun(journal, records, budget, gateway, files)
        except ScorerError:
            records.set(SCORER_FAILED, True)
            raise
        except PartError as error:
            records.set(PART_FAILED, error.part)
            raise


def _write_settings(path: Path, data: dict[str, Any], progress: Progress) -> None:
    """Its first line has a digest of the rest, which tells it from a file that the user wrote or edited."""

    def signed(text: str) -> str:
        return f"# pgraph rewrites this file, unless it has been edited. {digest(text)}\n{text}"

    with suppress(OSError, UnicodeError):
        if not os.path.lexists(path) or (text := path.read_text("utf-8")) == signed(text.partition("\n")[2]):
            return write_text(path, signed(to_yaml(data)))
    return progress.note(f"{path} is yours, and is left as it is. The run's settings are in its {DATABASE}.")


@contextmanager
def open_runner(run: OpenRun, env: Environment, settings: Settings, progress: Progress) -> Iterator[Runner]:
    solver = run.models.models.get("solver")
    concurrency = settings.concurrency or (solver.concurrency if solver else 1)
    max_steps = settings.max_steps or env.max_steps
    # Blocking tools get their own threads, since litellm needs the loop's default ones.
    with ThreadPoolExecutor(concurrency if env.thread_safe else 1, "pgraph-tool") as pool:
        threads = pool if env.thread_safe and (concurrency > 1 or not can_interrupt()) else None
        kind: Callable[..., Runner] = Runner
        if not env.attachment.runs_tools:  # the agent may block, so it never runs in the loop's thread
            meter, keys = Meter(run.budget, run.journal, settings, progress), getattr(settings.model, "pass_env", ())
            kind = partial(OwnAgentRunner, meter=meter, folder=settings.out, passed_keys=keys)
            threads, concurrency = pool, concurrency if env.thread_safe else 1
        guards = settings.guards_in_force
        runner = kind(env, run.models, run.journal, run.records, threads, concurrency, max_steps, progress, guards)
        runner = replace(runner, retries=settings.retries, files=run.files, breakage=Breakage.of(env))
        with on_workers(runner, settings) if settings.workers or settings.scheduler else nullcontext(runner) as runner:
            yield runner


def require_safe_to_repeat(env: Environment, tools: Mapping[str, Tool]) -> None:
    """Batches call tools thousands of times, with arguments that a model made up."""
    if env.simulated:
        return
    writes = {name for name, tool in tools.items() if tool.declared.effect != "read"}
    if not (unsafe := sorted(writes - set(env.allow_writes))):
        return
    risk = f"pgraph would call {', '.join(unsafe)} many times, and may change something real."
    if env.attachment == PROXIED:
        raise InputError(
            f"{risk} If nothing real can change, as in a sandbox, add --simulated. To accept real writes, name a file "
            f"with: env = pgraph.environment_of(SOURCE, allow_writes={unsafe})"
        )
    raise InputError(
        f"{risk} Add one line:\n"
        '  @pgraph.tool(effect="read")    above each tool that only reads, or\n'
        "  simulated=True,                in Environment(...) if nothing real can change, or\n"
        f"  allow_writes={unsafe},    in Environment(...) to accept real writes."
    )
