"""The measured figures of docs/figures.md. Run with `make bench`."""
