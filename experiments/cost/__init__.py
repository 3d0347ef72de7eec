"""What a point of held-out score costs. experiments/README.md has the method and the assumptions."""
