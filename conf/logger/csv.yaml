name: csv
_target_: embedlab.experiment.tracking.CsvTracker
