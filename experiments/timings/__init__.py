"""One benchmark of every command. docs/speed.md has its figures."""
