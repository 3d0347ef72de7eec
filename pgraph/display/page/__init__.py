"""HTML, for the report and for notebooks."""

from base64 import b64encode
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from pgraph.display.grid import figure, moment
from pgraph.display.reading import as_html


@cache
def templates() -> Environment:
    loaded = Environment(
        loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    loaded.filters.update(figure=figure, moment=moment, image=_image, markdown=as_html)
    return loaded


def _image(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
