"""`ablate`: what each edge of a graph is worth on validation, and the graph without those that do nothing."""
