"""Graphs as DOT and Mermaid, written and read."""
