"""GEPA (Agrawal et al., 2025) as a method of `bench`. The search is that of the `gepa` package, an extra."""
