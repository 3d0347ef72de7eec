"""The method `script`: the refiner's model writes one Python policy in place of a graph, at the same workbench."""

from pgraph.core.prompts import Prompts

SCRIPT = "script"
PROMPTS = Prompts(__name__)
