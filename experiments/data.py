"""Downloads the very data behind a headline figure from a pinned public source, and prints the folder for --data.

    pgraph evolve experiments/learned/hotpotqa.yaml --data "$(python experiments/data.py hotpotqa)"

HotpotQA's records (Yang et al. 2018, CC BY-SA 4.0) and ALFWorld's games (Shridhar et al. 2021, MIT) are third parties'
copies, which were not compared with the official downloads. The other benchmarks' figures used the data that
`pgraph envs --setup NAME` brings.
"""

import argparse
import hashlib
import json
import sys

from pgraph.envs.archives import fetch_folder
from pgraph.envs.downloads import cache_folder
from pgraph.envs.sources import Source
from pgraph.errors import InputError

RAW = "https://raw.githubusercontent.com"
HOTPOTQA = {
    "train_distractor.json": Source(
        f"{RAW}/UMass-Embodied-AGI/FlowCompile/f20680447b71f98ffd0a9f4fb9c1035c6bffaeaa/data/hotpotqa_validate.jsonl",
        "figures/FlowCompile.jsonl",
        "fbdd1b94e371947246fa018d1620ad81e539904134f0a43d058d230a6ef33f61",
    ),
    "dev_distractor.json": Source(
        f"{RAW}/fuzi233/MASArena/2a6f29d73c785b3a16e697f9be94b000c6934ec1/data/hotpotqa_validate.jsonl",
        "figures/MASArena.jsonl",
        "a2fcafe6cb44c705b48e404ab4e9a2726874cfdecffed5ddfef06e46b6c78639",
    ),
}
"""Which official split each file was drawn from is inferred."""
LEFT_OUT = "5a774e9c55429972597f14f3"
"""The runs had the other 399 records."""

EXPEL = "e9fa78bde2633e43d09ec9328157e60c4de7607f"
ALFWORLD_URL = f"https://github.com/LeapLabTHU/ExpeL/archive/{EXPEL}.zip"
ALFWORLD_GAMES = f"ExpeL-{EXPEL}/data/alfworld/json_2.1.1/"
ALFWORLD_SHA256 = "486f203fb2a2a88b145bf03b2d392f10f62c922e4512bc01c443d42b3762d3bd"
"""Of the games, since GitHub does not promise the same bytes for an archive."""


def hotpotqa():
    folder = cache_folder() / "figures" / "hotpotqa"
    for name, source in HOTPOTQA.items():
        records = map(json.loads, source.fetch().read_bytes().splitlines())
        folder.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps([record for record in records if record["_id"] != LEFT_OUT]))
    return folder


def alfworld():
    unpacked = cache_folder() / "figures" / "expel"
    unpacked.parent.mkdir(parents=True, exist_ok=True)
    fetch_folder(ALFWORLD_URL, unpacked, (ALFWORLD_GAMES,))
    if games_digest(unpacked / ALFWORLD_GAMES) != ALFWORLD_SHA256:
        raise InputError(f"{unpacked}: these are not the games of the figures. Delete the folder, and try again.")
    return unpacked / ALFWORLD_GAMES


def games_digest(folder):
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("game.tw-pddl")):
        digest.update(name.encode() + (folder / name).read_bytes())
    return digest.hexdigest()


if __name__ == "__main__":
    fetchers = {"hotpotqa": hotpotqa, "alfworld": alfworld}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=fetchers)
    try:
        print(fetchers[parser.parse_args().benchmark]())
    except InputError as error:
        sys.exit(str(error))
