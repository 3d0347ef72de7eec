"""Replays the recorded runs on SOP-Bench: each domain's procedure is imported, and then evolved against its rows.

    python experiments/sop_bench.py FOLDER    # holds the domains, as `pgraph envs --setup sop-bench` leaves them

No model is called. The importer's and the refiner's replies are recorded and model-written.
"""

import argparse
from pathlib import Path
from statistics import fmean

import pgraph

RECORDED = Path(__file__).parent / "learned" / "sop-bench"


def replay(data, replies, out):
    """The runs of the imported graph as it is, and of its evolution."""
    importer = f"recorded:{replies / 'import'}"
    imported = pgraph.import_graph(env="sop-bench", data=data, code_only=True, model=importer, run=out / "import")
    common = {"data": data, "graph": imported.graph, "model": "none", "progress": False}
    refining = {"refiner_model": f"recorded:{replies}"}
    evolved = pgraph.evolve("sop-bench", out=out / "evolved", **refining, **common)
    return pgraph.evolve("sop-bench", out=out / "imported", rounds=0, **common), evolved


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/sop-bench"))
    options = parser.parse_args()
    print("| Domain | Test tasks | Imported | Evolved | Refiner's replies | Rounds accepted |")
    print("|---|---|---|---|---|---|")
    scores = []
    for replies in sorted(RECORDED.iterdir()):
        imported, evolved = replay(options.folder / replies.name, replies, options.out / replies.name)
        before, after = imported.test.graph, evolved.test.graph
        scores.append((before, after))
        accepted = sum(each.decision == "accepted" for each in evolved.rounds)
        training = f"{evolved.calls['refiner']} | {accepted} of {len(evolved.rounds)}"
        print(f"| `{replies.name}` | {evolved.test.n} | {before:.2f} | {after:.2f} | {training} |")
    before, after = map(fmean, zip(*scores, strict=True))
    print(f"| Mean | | {before:.2f} | {after:.2f} | | |")


if __name__ == "__main__":
    main()
