"""`bench`: methods compared on the same solver, tasks, limits and training trajectories."""
