"""Going on with a run: what has changed since it was stored, and what of it still holds."""

import shlex
from pathlib import Path

from pgraph.core.progress import Progress
from pgraph.core.text import digest
from pgraph.errors import InputError
from pgraph.runtime.resume.data_files import DataFiles
from pgraph.runtime.resume.identity import (
    AGENT,
    PARTS,
    PLUG_INS,
    SCORER,
    TOOLS,
    TOOLS_IN_FORMAT_1,
    VERSION,
    Identity,
    versions,
)
from pgraph.runtime.settings import ROLES
from pgraph.store.database import read_database
from pgraph.store.journal import Journal
from pgraph.store.records import RESCORED, Records

SCORER_FAILED, AGENT_FAILED = "scorer_failed", "agent_failed"
PART_FAILED = "part_failed"
"""Which of the user's refiner, gate and adviser failed, if one did."""
_FAILURES = (SCORER_FAILED, AGENT_FAILED, PART_FAILED)
_PROPOSED_UNDER = "proposed_under"
_REUSED_ROLES, _UPGRADED = "reused_roles", "upgraded"
_FILES = "files"
_USERS_CODE = {TOOLS, SCORER, AGENT, *PLUG_INS, _FILES}
_REPLIES_STILL_HOLD = {TOOLS, SCORER, "task description", "prompts", VERSION}
"""A reply is stored under its request, so after these changes it is found only where it still fits."""
_SAME_IN_EVERY_RELEASE = {"command", "data", "seed"}
"""The other settings of a batch may have other defaults in a later one."""
_MOST_NAMES = 5

Changes = dict[str, list[str]]
"""What differs, with the names of the files where it is those."""


def claim(
    folder: Path | None,
    identity: Identity,
    records: Records,
    journal: Journal,
    in_place: bool = False,
    progress: Progress | None = None,
) -> DataFiles:
    """Refuse a folder that holds another run, and drop the scores that a change of the user's code has made stale.

    With `in_place`, pgraph itself may have changed too, and so may code whose work cannot be replayed for free.
    """
    before, files = _comparable(records.get("identity") or identity, identity), DataFiles(records)
    is_request = identity.get("command") == "run"
    settings = [name for name in _differing(before, identity) if name not in (PARTS, TOOLS_IN_FORMAT_1)]
    changed: Changes = {name: [] for name in (*settings, *_differing(before.get(PARTS), identity.get(PARTS)))}
    changed |= {_FILES: names} if (names := files.changed()) else {}
    for role in set(ROLES) - {*journal.roles_that_replied(), *(records.get(_REUSED_ROLES) or ())}:
        changed.pop(f"{role} model", None)
        changed.pop(f"{role} model's code", None)
    if is_request:
        _allow_upgrade(folder, changed, records, journal, in_place)

    is_only_code = changed.keys() <= _USERS_CODE and changed.keys().isdisjoint(settings)
    has_failed = any(map(records.get, _FAILURES))
    is_replayed = not is_request and (AGENT not in identity.get(PARTS, ()) or has_failed)
    if changed and not (is_only_code and is_replayed):
        is_upgraded = VERSION in settings and not is_request
        lasting = _SAME_IN_EVERY_RELEASE if is_upgraded else set(settings) - _REPLIES_STILL_HOLD
        can_go_on = not changed.keys() & {*lasting, *(f"{role} model" for role in ROLES)}
        if not (in_place and can_go_on):
            raise InputError(_refusal(folder, changed, can_go_on, identity.get("command")))
    if changed and not is_request:
        _forget(changed, is_only_code, records, journal, progress or Progress())
        files.forget(names)

    for flag in filter(records.get, _FAILURES):
        records.set(flag, False)
    records.set("identity", identity)
    if versions() not in (earlier := records.get("versions") or []):
        records.set("versions", [*earlier, versions()])
    return files


def _forget(changed: Changes, is_only_code: bool, records: Records, journal: Journal, progress: Progress) -> None:
    """Whatever the changes may have had a hand in."""
    failed = records.get(PART_FAILED) if is_only_code else None
    under = proposals_identity(records)
    records.set(_PROPOSED_UNDER, under if failed in changed else {"after": digest([under, changed])})
    if failed in ("refiner", "gate") and changed.keys() - {_FILES} == {failed} and not changed.get(_FILES, [])[1:]:
        return  # its file alone has changed, and it has no hand in an episode
    records.note_time(RESCORED)
    if is_only_code and records.get(AGENT_FAILED) and not records.get(SCORER_FAILED):
        # Nothing could replay its episodes, so those that no score is made of are kept.
        records.forget_phase("validate")
        records.forget_phase("test")
        return
    progress.note(f"Changed: {_listed(changed)}. Everything is scored anew, from the stored replies that still fit.")
    records.forget_scores()
    journal.forget_reads(only_failed=not changed.keys() & {TOOLS, _FILES})


def proposals_identity(records: Records) -> Identity:
    """What a user's refiner's proposals are stored under. They outlive the mending of a part that failed."""
    identity: Identity = records.get(_PROPOSED_UNDER) or records.get("identity")
    return identity


def _allow_upgrade(folder: Path | None, changed: Changes, records: Records, journal: Journal, in_place: bool) -> None:
    """A request outlives an upgrade of pgraph, as long as its models are asked just what they were asked before."""
    ours = {VERSION, "prompts"}
    if in_place:
        records.set(_UPGRADED, False)
    elif changed.keys() <= ours and (changed or records.get(_UPGRADED)):
        changed.clear()
        records.set(_UPGRADED, True)
        journal.require_replay(_refusal(folder, {"what this version of pgraph asks its model": []}, True, "run"))


def reuse_replies(source: Path, identity: Identity, records: Records, journal: Journal) -> int:
    """Takes over another run's replies, for each role that has the same model. Returns how many there are."""
    with read_database(source) as db:
        other = Records(db)
        before = other.get("identity") or {}
        roles = [role for role in ROLES if not _differs(role, before, identity)]
        inherited = set(other.get(_REUSED_ROLES) or ())
        if not inherited <= set(roles):
            inherited = set()
        taken = {*(records.get(_REUSED_ROLES) or ()), *inherited, *(Journal(db).roles_that_replied() & set(roles))}
        records.set(_REUSED_ROLES, sorted(taken))
        if before.get("data") == identity.get("data"):
            for subject in other.test_subjects():
                records.look_at_test(subject)
        return journal.adopt(Journal(db).replies(roles, with_reused=bool(inherited)))


def _comparable(before: Identity, now: Identity) -> Identity:
    """Another release has other settings and other fingerprints. It differs in its version, whatever else does."""
    if PARTS not in now or (PARTS in before and before[VERSION] == now[VERSION]):
        return before
    kept = {name: each for name, each in before.items() if name in now and name not in (TOOLS, PARTS)}
    if "guards" in kept:
        kept["guards"] = {name: kept["guards"].get(name, each) for name, each in now["guards"].items()}
    if TOOLS_IN_FORMAT_1 in now and before.get(TOOLS_IN_FORMAT_1, before.get(TOOLS)) != now[TOOLS_IN_FORMAT_1]:
        kept[TOOLS] = None
    models = {name: each for name, each in before.get(PARTS, {}).items() if name.endswith(" model")}
    return now | kept | {VERSION: "another", PARTS: now[PARTS] | models}


def _differing(before: Identity | None, now: Identity | None) -> list[str]:
    before, now = before or {}, now or {}
    return [name for name in before | now if before.get(name) != now.get(name)]


def _differs(role: str, before: Identity, now: Identity) -> bool:
    """Whether it has another model: by its name, its class, or what that was built with."""
    part = f"{role} model"
    built = {each[PARTS].get(part) for each in (before, now) if PARTS in each}
    return before.get(part) != now.get(part) or len(built) > 1


def _listed(changed: Changes) -> str:
    def files(names: list[str]) -> str:
        more = f" and {len(names) - _MOST_NAMES} more" if names[_MOST_NAMES:] else ""
        return f" ({', '.join(names[:_MOST_NAMES])}{more})" if names else ""

    return ", ".join(part + files(names) for part, names in changed.items())


def _refusal(folder: Path | None, changed: Changes, can_go_on: bool, command: str | None) -> str:
    differs = (
        f"{folder} holds a run that differs in: {_listed(changed)}. Put that back to resume the run, or give a new"
    )
    if command == "import":  # its --out is the graph, and it has no --reuse
        return f"{differs} --run."
    message = f"{differs} --out."
    option = f"--reuse {shlex.quote(str(folder))}"
    if command == "run":
        return f"{message} To go on all the same, with no call made twice, add {option}." if can_go_on else message
    if can_go_on:
        return f"{message} To go on from the stored replies and score everything anew, add {option}."
    return f"{message} With {option}, the new run starts from the stored replies of the models that are the same."
