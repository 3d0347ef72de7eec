"""Where SOP-Bench's domains come from. Its licence is CC BY-NC, so none is bundled."""

import shutil
from pathlib import Path

from pgraph.envs.archives import fetch_folder
from pgraph.envs.downloads import cache_folder
from pgraph.envs.sources import not_installed
from pgraph.errors import InputError

COMMIT = "2fdce4c57e6b02b725d5437ec079c142cffd8e07"
SOURCE_URL = f"https://github.com/amazon-science/SOP-Bench/archive/{COMMIT}.zip"
SOP = "sop.txt"
_DOMAINS = Path("src", "amazon_sop_bench", "benchmarks", "data")
"""Their place in a checkout."""


def _downloaded() -> Path:
    return cache_folder() / f"sop-bench-{COMMIT[:8]}"


def missing() -> str | None:
    if _downloaded().exists():
        return not_installed(pandas="pandas")
    return not_installed(pandas="pandas") or "Its data is downloaded on first use, or by: pgraph envs --setup sop-bench"


def set_up() -> None:
    """Only the domains are kept, under a path that is short enough to type."""
    if _downloaded().exists():
        return
    unpacked = cache_folder() / "sop-bench-source"
    fetch_folder(SOURCE_URL, unpacked)
    (unpacked / f"SOP-Bench-{COMMIT}" / _DOMAINS).rename(_downloaded())
    shutil.rmtree(unpacked)


def find_domain(data: Path | None) -> Path:
    """`data` is a domain's folder, in the download or anywhere else."""
    if problem := not_installed(pandas="pandas"):
        raise InputError(f"sop-bench's tools need pandas. {problem}")
    folder = (data or _downloaded()).resolve()
    if folder.is_relative_to(_downloaded().resolve()):
        set_up()
    if (folder / SOP).is_file():
        return folder
    for parent in (folder, folder / _DOMAINS, folder.parent):
        if names := _names_in(parent):
            raise InputError(
                f"sop-bench needs the folder of one domain, such as --data {parent / names[0]}\n"
                f"{parent} holds {', '.join(names)}."
            )
    raise InputError(
        f"{data}: not the folder of a sop-bench domain, since there is no {SOP} in it. "
        f"`pgraph envs --setup sop-bench` puts the published ones in {_downloaded()}."
    )


def _names_in(folder: Path) -> list[str]:
    return sorted(path.parent.name for path in folder.glob(f"*/{SOP}"))
