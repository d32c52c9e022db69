"""The commands."""

from embedlab.cli.slim import defer_metrics

defer_metrics()  # here, so that a launcher's workers do it too
