"""Tools: their declarations, their schemas, and whether a graph fits them."""
