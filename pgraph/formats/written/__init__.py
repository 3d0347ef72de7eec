"""Graphs as written procedures and skills."""
