"""A procedure in prose, turned into a graph by a model. What code finds wrong goes back to it for repair."""

from pgraph.core.prompts import Prompts

PROMPTS = Prompts(__name__)
