name: average
_target_: embedlab.combine.average.Average
