"""A run's folder, and what has changed since it was written."""
