"""embedlab against the established tools: `python -m benchmarks --help`."""
