"""The user's own agent, and the ways in which advice reaches it."""
