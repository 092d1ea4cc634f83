"""Fissura against what a user would write instead. Run with `make bench`."""
