"""Results, their files, and the statistics that rank them."""
