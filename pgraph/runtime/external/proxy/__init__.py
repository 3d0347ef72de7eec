"""Standing between an agent and its model: the agent changes one address, and the graph does the rest."""
