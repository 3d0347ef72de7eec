"""Users' files, from bytes to checked data."""
