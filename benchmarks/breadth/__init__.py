"""The parts of the benchmark of interfaces."""
