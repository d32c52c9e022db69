"""Running a study: the store, building what is missing, tuning and tracking."""
