name: mention
_target_: embedlab.tasks.tagging.task.SpanTagging
settings: ${tagger}
dataset: null  # the preset's
train: null  # or your own three files
dev: null
test: null
encoding: utf-8
