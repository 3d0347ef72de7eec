"""One benchmark of every command."""
