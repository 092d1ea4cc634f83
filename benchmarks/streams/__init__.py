"""The stream against a real broker."""
