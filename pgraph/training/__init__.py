"""What `evolve` and `bench` share: preparing an experiment, opening its run, and training."""
