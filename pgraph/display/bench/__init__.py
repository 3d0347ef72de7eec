"""A comparison of methods as tables, figures and sentences."""
