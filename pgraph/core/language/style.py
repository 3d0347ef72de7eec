"""The readable style, as it is taught to a model. `graph.readability` finds what departs from it."""

from pgraph.core.prompts import Prompts

_PROMPTS = Prompts("pgraph.core.language")


def style() -> str:
    """Markdown with no heading."""
    return _PROMPTS.render("style")
