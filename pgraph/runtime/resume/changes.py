"""Going on with a run: what has changed since it was stored, and what of it still holds."""

import shlex
from pathlib import Path

from pgraph.errors import InputError
from pgraph.runtime.resume.data_files import DataFiles
from pgraph.runtime.resume.fingerprints import WHOLE
from pgraph.runtime.resume.identity import (
    AGENT,
    CODE,
    FILES,
    FREE_GUARDS,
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
from pgraph.store.records import Records

SCORER_FAILED, AGENT_FAILED = "scorer_failed", "agent_failed"
PART_FAILED = "part_failed"
"""Which of the user's refiner, gate and adviser failed, if one did."""
_PROPOSED_UNDER = "proposed_under"
_REUSED_ROLES, _UPGRADED = "reused_roles", "upgraded"
_REPLIES_STILL_HOLD = {TOOLS, SCORER, "task description", "prompts", VERSION}
"""A reply is stored under its request, so after these changes it is found only where it still fits."""
_MOST_NAMES = 5


def claim(
    folder: Path | None, identity: Identity, records: Records, journal: Journal, in_place: bool = False
) -> DataFiles:
    """Refuse a folder that holds another run. What has had no effect yet, or is at fault, may be mended.

    With `in_place`, the user's code and files and pgraph itself may have changed, and scores are then made anew.
    """
    before, files = _comparable(records.get("identity") or identity, identity), DataFiles(records)
    is_request = identity.get("command") == "run"
    settings, code = _changed_settings(before, identity), _changed_code(before, identity)
    changed: dict[str, list[str]] = {name: [] for name in settings}
    changed |= code | ({FILES: names} if (names := files.changed()) else {})

    replied = {*journal.roles_that_replied(), *(records.get(_REUSED_ROLES) or ())}
    for role in set(ROLES) - replied:
        changed.pop(f"{role} model", None)
    mendable = {SCORER, AGENT} if records.get(SCORER_FAILED) else set()  # the user's own agent gives its score
    is_agent_mended = records.get(AGENT_FAILED) and not mendable and changed.pop(AGENT, None) is not None
    part = records.get(PART_FAILED)
    is_part_mended = part in code and part not in settings and changed.keys() == {part}
    if is_part_mended and part == "adviser":
        mendable.add(part)
    elif is_part_mended:  # a refiner or a gate has no hand in an episode, so every score holds
        changed.clear()

    if is_request:
        _allow_upgrade(folder, changed, records, journal, in_place)
    if changed.keys() - mendable:
        lasting = set(settings) - _REPLIES_STILL_HOLD | {f"{r} model" for r in ROLES if _differs(r, before, identity)}
        can_go_on = not lasting & changed.keys()
        if not (in_place and can_go_on):
            raise InputError(_refusal(folder, changed, can_go_on, identity.get("command")))
    if changed and not is_request:
        records.forget_scores()
        journal.forget_reads(only_failed=not changed.keys() & {TOOLS, FILES})
        if FILES in changed:
            files.forget()
    elif is_agent_mended:  # nothing could replay its episodes, but both sides of the test must be one agent's
        records.forget_phase("test")

    if is_part_mended:
        records.set(_PROPOSED_UNDER, proposals_identity(records))
    elif changed or is_agent_mended:
        records.set(_PROPOSED_UNDER, None)

    for flag in (SCORER_FAILED, AGENT_FAILED, PART_FAILED):
        if records.get(flag):
            records.set(flag, False)
    records.set("identity", identity)
    if versions() not in (earlier := records.get("versions") or []):
        records.set("versions", [*earlier, versions()])
    return files


def proposals_identity(records: Records) -> Identity:
    """What a user's refiner's proposals are stored under. They outlive the mending of a part that failed."""
    identity: Identity = records.get(_PROPOSED_UNDER) or records.get("identity")
    return identity


def _allow_upgrade(
    folder: Path | None, changed: dict[str, list[str]], records: Records, journal: Journal, in_place: bool
) -> None:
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
    """Format 1 had other digests of code, and lacked later settings. It differs in its version, whatever else does."""
    if CODE in before or CODE not in now:
        return before
    kept = {name: each for name, each in before.items() if name in now and name != TOOLS}
    if "guards" in kept:
        kept["guards"] = {name: each for name, each in kept["guards"].items() if name not in FREE_GUARDS}
    if TOOLS_IN_FORMAT_1 in now and before.get(TOOLS) != now[TOOLS_IN_FORMAT_1]:
        kept[TOOLS] = None
    return now | kept | {VERSION: None}


def _changed_settings(before: Identity, now: Identity) -> list[str]:
    names = [name for name in before | now if name not in (CODE, FILES, TOOLS_IN_FORMAT_1)]
    return [name for name in names if before.get(name) != now.get(name)]


def _changed_code(before: Identity, now: Identity) -> dict[str, list[str]]:
    """By part. A name that is new or gone needs no mention, since what refers to it has changed too."""
    old, new = before.get(CODE, {}), now.get(CODE, {})
    changed = {}
    for part in old | new:
        one, other = old.get(part, {}), new.get(part, {})
        names = [name for name in one if name in other and one[name] != other[name]]
        if names or not (one and other):
            changed[part] = [name for name in names if name != WHOLE]
    return changed


def _differs(role: str, before: Identity, now: Identity) -> bool:
    """Whether it has another model: by its name, its class, or what that was built with."""
    part = f"{role} model"
    built = [each[CODE].get(part, {}).get(WHOLE) for each in (before, now) if CODE in each]
    return before.get(part) != now.get(part) or len(set(built)) > 1


def _refusal(folder: Path | None, changed: dict[str, list[str]], can_go_on: bool, command: str | None) -> str:
    def listed(names: list[str]) -> str:
        more = f" and {len(names) - _MOST_NAMES} more" if names[_MOST_NAMES:] else ""
        return f" ({', '.join(names[:_MOST_NAMES])}{more})" if names else ""

    parts = ", ".join(part + listed(names) for part, names in changed.items())
    differs = f"{folder} holds a run that differs in: {parts}. Put that back to resume the run, or give a new"
    if command == "import":  # its --out is the graph, and it has no --reuse
        return f"{differs} --run."
    message = f"{differs} --out."
    option = f"--reuse {shlex.quote(str(folder))}"
    if command == "run":
        return f"{message} To go on all the same, with no call made twice, add {option}." if can_go_on else message
    if can_go_on:
        return f"{message} To go on from the stored replies and score everything anew, add {option}."
    return f"{message} With {option}, the new run starts from the stored replies of the models that are the same."
