"""Benchmarks that are published as a zip archive."""

from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from pgraph.envs.downloads import fetch
from pgraph.errors import InputError


def fetch_folder(url: str, folder: Path, parts: tuple[str, ...] = ("",)) -> None:
    """Unpack an archive as `folder`, which appears only once it is whole. `parts` begin the names that are wanted."""
    if folder.exists():
        return
    archive = fetch(url, f"{folder.name}.zip")
    try:
        with TemporaryDirectory(dir=archive.parent) as scratch, ZipFile(archive) as opened:
            wanted = [name for name in opened.namelist() if name.startswith(parts)]
            opened.extractall(Path(scratch, folder.name), wanted)
            Path(scratch, folder.name).rename(folder)
    except (BadZipFile, OSError) as error:
        raise InputError(f"{url} could not be unpacked as {folder}: {error}. Try again.") from None
    finally:
        archive.unlink(missing_ok=True)
