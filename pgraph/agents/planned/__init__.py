"""The planned mode: a router, a planner, an executor and a validator."""
