"""Log files, and the records in them, each with its place."""

import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pgraph.documents.files import file_ending, read_text, unpacked_name
from pgraph.documents.parser import parse_json, read_json_lines
from pgraph.documents.schema import field_name
from pgraph.errors import InputError
from pgraph.formats.logs.fields import MAX_BYTES, MESSAGES, Record, first
from pgraph.formats.logs.gen_ai import runs_in
from pgraph.formats.logs.spans import Span, holds_spans, spans_in

_INSPECT_INDEXES = {"logs.json", "listing.json", "eval-set.json"}
_TRAJECTORIES = (
    "*.traj",
    "*.traj.json",
    "*/*.traj",
    "*/*.traj.json",
    "agent/trajectory.json",
    "*/agent/trajectory.json",
)
"""Where SWE-agent, mini-swe-agent and Harbor put them in the folder of a job."""
_BESIDE_TRAJECTORIES = {"preds.json", "all_preds.jsonl", "results.json", "result.json", "config.json", "lock.json"}

_Records = Iterator[tuple[str, Any]]


def log_files(sources: Iterable[str | Path], scores: str | Path | None = None) -> list[Path]:
    """The file of `scores` may lie among them, and is left out."""
    files: dict[Path, Path] = {}
    for source in map(Path, sources):
        found = _logs_in(source) if source.is_dir() else [source]
        if not found or not all(file_ending(path) in _READERS for path in found):
            raise InputError(f"{source}: give files whose names end in {', '.join(_READERS)}, or a folder of them.")
        files |= {path.resolve(): path for path in found}
    return [path for real, path in files.items() if not scores or real != Path(scores).resolve()]


def _logs_in(folder: Path) -> list[Path]:
    trajectories = {path for pattern in _TRAJECTORIES for path in folder.glob(pattern)}
    others = _INSPECT_INDEXES | _BESIDE_TRAJECTORIES if trajectories else _INSPECT_INDEXES
    return sorted(trajectories | {p for p in folder.iterdir() if file_ending(p) in _READERS and p.name not in others})


def records_in(path: Path) -> _Records:
    """The spans of one run may lie anywhere in a file, so their runs come last."""
    spans: list[Span] = []
    for place, record in _READERS[file_ending(path)](path):
        if not holds_spans(record):
            yield place, record
            continue
        try:
            spans += spans_in(record)
        except ValueError as error:
            raise InputError(f"{place}: {error}.") from None
    try:
        runs = list(runs_in(spans))
    except ValueError as error:
        raise InputError(f"{path}: {error}.") from None
    if spans and not runs:
        raise InputError(f"{path}: no span has `gen_ai.tool.name` or messages such as `gen_ai.input.messages`.")
    yield from ((f"{path}: trace {run['trace_id']}", run) for run in runs)


def _jsonl(path: Path) -> _Records:
    return read_json_lines(path, MAX_BYTES)


def _json(path: Path) -> _Records:
    data = _listed(parse_json(read_text(path, MAX_BYTES), path), path)
    if not isinstance(data, list):
        raise InputError(f"{path}: expected a list of records, each with `messages` and a `score`.")
    data.reverse()
    for number in range(1, len(data) + 1):
        yield f"{path}: record {number}", data.pop()  # so that each is freed once it is read


def _listed(data: Any, path: Path) -> Any:
    match data:
        case {"eval": _, "plan": _}:
            return [_inspect_sample(sample, data) for sample in data.get("samples") or ()]
        case {"simulations": list(simulations), "info": info}:
            return [_tau2_simulation(simulation, info) for simulation in simulations]
        case [{"role": _}, *_]:
            return [_named({"messages": data}, path)]
        case dict() if holds_spans(data):
            return [data]
        case dict():
            lists = [value for value in data.values() if isinstance(value, list)]
            if len(lists) == 1 and (not _is_run(data) or any(map(_is_run, lists[0][:1]))):
                return lists[0]
            return [_named(data, path)]
    return data


def _is_run(data: Any) -> bool:
    lists = [key for key, value in data.items() if isinstance(value, list)] if isinstance(data, dict) else []
    return any(field_name(key) in (*MESSAGES, "steps") for key in lists)


def _named(record: Record, path: Path) -> Record:
    """A file of one run may say which only by its name, or by the folder that it is in."""
    name = unpacked_name(path)
    if name.endswith(".traj.json"):
        record = {"trajectory_format": "mini-swe-agent", **record}
    if name.endswith((".traj", ".traj.json")):
        return {"instance_id": name.rpartition(".traj")[0], **record}
    trial = path.absolute().parent.parent
    if (path.absolute().parent.name, name) != ("agent", "trajectory.json"):
        return {"run_id": Path(name).stem, **record}
    result = trial / "result.json"
    outcome = parse_json(read_text(result), result) if result.is_file() else {}
    known = {key: first(outcome, key) for key in ("task_name", "verifier_result")}
    return {"trial_name": trial.name, "error": first(outcome, "exception_info"), **known, **record}


def _tau2_simulation(simulation: Any, info: Any) -> Any:
    """Each domain numbers its tasks from 0."""
    if not isinstance(simulation, dict):
        return simulation
    domain, task = first(info, "environment_info.domain_name"), simulation.get("task_id")
    named = {"task_id": f"{domain}/{task}"} if domain else {}
    return {"system": first(info, "environment_info.policy"), **simulation, **named}


def _eval(path: Path) -> _Records:
    # Inspect packs its members with Zstandard.
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile
    try:
        with zipfile.ZipFile(path) as archive:
            # A sample that was retried is there twice, and the later one counts.
            members = {each.filename: each for each in archive.infolist() if each.filename.endswith(".json")}
            if sum(each.file_size for each in members.values()) > MAX_BYTES:
                raise InputError(f"{path}: unpacked, it is larger than the limit of {MAX_BYTES // 1_000_000} MB.")
            header = parse_json(
                archive.read("header.json" if "header.json" in members else "_journal/start.json"), path
            )
            for name, member in members.items():
                if name.startswith("samples/"):
                    place = f"{path}: {name}"
                    yield place, _inspect_sample(parse_json(archive.read(member), place), header)
    except (OSError, EOFError, KeyError, RuntimeError, zipfile.BadZipFile, ZstdError, zlib.error) as error:
        raise InputError(f"{path}: not a readable Inspect log: {error}.") from None


def _inspect_sample(sample: Any, header: Any) -> Any:
    """Each of Inspect's tasks numbers its samples from 1."""
    return {**sample, "task_id": f"{first(header, 'eval.task')}/{sample.get('id')}"} if type(sample) is dict else sample


_READERS = {".json": _json, ".jsonl": _jsonl, ".ndjson": _jsonl, ".eval": _eval, ".traj": _json}
