"""Building what is missing, from sources to scores, and tracking it."""
