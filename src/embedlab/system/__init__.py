"""The machine: files and their guard, digests, the Hub, progress, signals, cores and `Runtime`."""
