"""The methods that `bench` compares with pgraph. Each is an adviser to the same solver."""

from pgraph.core.prompts import Prompts

PROMPTS = Prompts(__name__)
