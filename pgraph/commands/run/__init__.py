"""`run`: one request, carried out on real tools."""
