"""The work of `run`, `bench`, `ablate`, `test` and `import`."""
