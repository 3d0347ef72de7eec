"""The measurements of speed."""
