"""`report`: a run as one HTML file, and its figures as files."""

from pathlib import Path

from pydantic import BaseModel

from pgraph.display.inspection.folder import open_folder
from pgraph.display.page.report import report_html
from pgraph.documents.files import write_text
from pgraph.errors import InputError


class Report(BaseModel, frozen=True):
    page: Path
    figures: list[Path]


def report(folder: str | Path, /, out: str | Path | None = None, figures: str | Path | None = None) -> Report:
    """Of an evolve or bench run, finished or not. `figures` is a folder for each figure as SVG and PNG."""
    page = Path(out) if out else Path(folder) / "report.html"
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{page}: the report's name must end in .html.")
    with open_folder(Path(folder)) as opened:
        write_text(page, report_html(opened))
        if not figures:
            return Report(page=page, figures=[])
        from pgraph.display.inspection.figures import write_figures  # matplotlib is slow to load

        return Report(page=page, figures=write_figures(opened, Path(figures)))
