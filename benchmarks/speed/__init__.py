"""What the benchmarks of ingesting, scoring and training share."""
