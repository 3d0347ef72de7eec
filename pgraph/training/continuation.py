"""Going on from a run folder: with its settings, or as the start of a new run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pgraph.core.model import Model
from pgraph.core.privacy import HIDDEN
from pgraph.core.text import compact_json
from pgraph.documents.parser import Document
from pgraph.documents.schema import merged
from pgraph.errors import InputError
from pgraph.evolution.history import NOTEBOOK, Round
from pgraph.models.text.names import with_safe_models
from pgraph.runtime.settings import PARTS, Settings
from pgraph.store.database import DATABASE, read_database
from pgraph.store.records import Records

REQUEST, _MEMORY = "request", "inherited_memory"
_OF_ONE_START = {"out", "reuse", "start_from", "graph"}


def is_run_folder(path: Path) -> bool:
    return os.path.isfile(path / DATABASE)  # noqa: PTH113 - `is_file` raises on a long name


def request_of(source: str | None, given: Settings, folder: Path) -> dict[str, Any]:
    """What the user asked for, with paths relative to the run folder, and the names of what cannot be stored."""
    names = {name for name in Settings.model_fields if getattr(given, name) is not None} & given.model_fields_set
    stored = given.model_dump(mode="json", include=names - _OF_ONE_START, exclude_unset=True)
    unstored = [name for name, value in stored.items() if _is_object(given, name) or HIDDEN in compact_json(value)]
    stored = {name: value for name, value in stored.items() if name not in unstored}
    stored["env"] = source
    for name in _files_in(stored):
        stored[name] = os.path.relpath(Path(stored[name]).resolve(), folder.resolve())
    return {"settings": stored, "unstored": unstored}


def stored_request(folder: Path, options: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The environment and settings of the run in a folder, under the options that are given now."""
    with read_database(folder) as db:
        records = Records(db)
        request, identity = records.get(REQUEST), records.get("identity") or {}
        if not request or not request["settings"]["env"]:
            raise InputError(
                f"{folder}: this run cannot go on from its folder alone. Repeat the command or call that began it, "
                f"with --out {folder}."
            )
        start = records.graph(identity["graph"])
    stored = restored_settings(request, folder, options)
    return stored.pop("env"), merged({**stored, "graph": start, "out": folder}, options)


def restored_settings(request: Mapping[str, Any], folder: Path, options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a stored request that the options do not replace, with their paths usable from here."""
    if lacking := [name for name in request["unstored"] if options.get(name) is None]:
        raise InputError(f"{folder}: give {', '.join(lacking)} again. An object or a secret is not stored with a run.")
    replaced = {name for name, value in options.items() if not isinstance(value, Mapping | None)}
    kept = {name: value for name, value in request["settings"].items() if name not in replaced}
    stored: dict[str, Any] = with_safe_models(Document(folder / DATABASE, b"", kept), Path())
    for name in _files_in(stored):
        stored[name] = os.path.normpath(folder.resolve() / stored[name])
    return stored


def inherited_memory(source: Path | None, records: Records) -> list[Round]:
    """The rejections of the run that this one started from, as they were when it started. Its notes come too."""
    if records.get(_MEMORY) is None:
        memory, notes = _memory_of(source) if source else ([], None)
        records.set(NOTEBOOK, notes)
        records.set(_MEMORY, memory)
    return [Round.model_validate(each) for each in records.get(_MEMORY)]


def _memory_of(folder: Path) -> tuple[list[dict[str, Any]], str | None]:
    with read_database(folder) as db:
        records = Records(db)
        rounds = [Round.model_validate(each) for each in records.rounds() if each["decision"] != "no_verdict"]
        rejections = [rejection for each in rounds if (rejection := each.rejection) and rejection.edits]
        marked = [
            {**each.model_dump(mode="json"), "reason": f"in an earlier run, {each.reason}"} for each in rejections
        ]
        return [*(records.get(_MEMORY) or ()), *marked], records.get(NOTEBOOK)


def _is_object(given: Settings, name: str) -> bool:
    value = getattr(given, name)
    return isinstance(value, Model) or (name in PARTS and not isinstance(value, str))


def _files_in(stored: Mapping[str, Any]) -> list[str]:
    scripts = [name for name in ("env", *PARTS) if ".py" in str(stored.get(name))]
    return [*scripts, "data"] if "data" in stored else scripts
