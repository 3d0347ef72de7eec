"""A refiner that looks things up: it queries training episodes, tries drafts, and submits one."""

from pgraph.core.prompts import Prompts

PROMPTS = Prompts(__name__)
