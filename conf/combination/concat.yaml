name: concat
_target_: embedlab.combine.concat.Concat
