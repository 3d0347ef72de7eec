"""Evolve procedural graphs that guide LLM agents."""

import lazy_loader

# The names are listed in __init__.pyi and load on first use, so that each command imports only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
