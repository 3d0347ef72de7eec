"""The graphs that a run has held or tried."""

from pathlib import Path

from pydantic import BaseModel, Field

from pgraph.errors import InputError
from pgraph.evolution.history import Round, starting_score
from pgraph.graph.files import save_graph
from pgraph.graph.schema import Graph
from pgraph.store.database import read_database
from pgraph.store.records import Records
from pgraph.training.held_out import SEEN


class Version(BaseModel, frozen=True):
    round: int
    """The round that proposed it; 0 for the starting graph."""
    digest: str
    decision: str
    validation: float | None
    retained: bool
    nodes: int
    edges: int
    graph: Graph = Field(exclude=True, repr=False)


class Versions(BaseModel, frozen=True):
    versions: list[Version]
    saved: Path | None = None


def versions(folder: str | Path, /, version: int | str | None = None, out: str | Path | None = None) -> Versions:
    """All of a run's graphs, or the one with a round's number or the start of a digest, which `out` saves."""
    found = _read(Path(folder))
    if version is None:
        if out:
            raise InputError("Say which version to save, by its round or its digest.")
        return Versions(versions=found)
    chosen = _choose(found, str(version), folder)
    if out and Path(out).exists():
        raise InputError(f"{out}: the file exists already. Give another --out.")
    if out:
        origin = chosen.model_dump(include={"round", "decision", "validation"}, exclude_none=True)
        origin = {"run": Path(folder).resolve().name, **origin, **_seen(Path(folder), chosen)}
        save_graph(chosen.graph.replace(origin=origin), out)
    return Versions(versions=[chosen], saved=Path(out) if out else None)


def _seen(folder: Path, version: Version) -> dict[str, str]:
    """The tasks that the version may have been chosen by: all of the run's, unless it is the starting graph."""
    with read_database(folder) as db:
        of_the_run = (Records(db).get("retained") or {}).get(SEEN)
    seen = of_the_run if version.round else version.graph.origin.get(SEEN)
    return {SEEN: str(seen)} if seen else {}


def _choose(found: list[Version], wanted: str, folder: str | Path) -> Version:
    by_round = [each for each in found if str(each.round) == wanted]
    matches = by_round or [each for each in found if len(wanted) >= 4 and each.digest.startswith(wanted.lower())]
    if len({each.digest for each in matches}) != 1:
        rounds = ", ".join(str(each.round) for each in found)
        raise InputError(f"{folder}: {wanted!r} is not one version. Give a digest, or one of the rounds {rounds}.")
    return matches[0]


def _read(folder: Path) -> list[Version]:
    with read_database(folder) as db:
        records = Records(db)
        rounds = [each for each in records.rounds() if each["candidate"]]
        first = db.execute("SELECT digest FROM graphs ORDER BY rowid").fetchone()
        if not first:
            raise InputError(f"{folder}: this run holds no graph.")
        before = starting_score([Round(**each) for each in rounds])
        rows = [{"number": 0, "candidate": first[0], "decision": "start", "validation": before}, *rounds]
        graphs = [records.graph(row["candidate"]) for row in rows]
        digest = (records.get("retained") or {}).get("digest")
    accepted = [row for row in rows if row["decision"] in ("start", "accepted")]
    # A gate may accept a graph into its pool that is not the best.
    retained = ([row for row in accepted if row["candidate"] == digest] or accepted)[-1]["number"]
    return [
        Version(
            round=row["number"],
            digest=row["candidate"],
            decision=row["decision"],
            validation=row["validation"],
            retained=row["number"] == retained,
            nodes=len(graph.all_nodes),
            edges=len(graph.all_edges),
            graph=graph,
        )
        for row, graph in zip(rows, graphs, strict=True)
    ]
