name: none
_target_: embedlab.experiment.tracking.Tracker
