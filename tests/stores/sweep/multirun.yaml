hydra:
  run:
    dir: outputs/${launch:}
  sweep:
    dir: oldsweep
    subdir: ${hydra.job.num}
  launcher:
    _target_: hydra._internal.core_plugins.basic_launcher.BasicLauncher
  sweeper:
    _target_: hydra._internal.core_plugins.basic_sweeper.BasicSweeper
    max_batch_size: null
    params: null
  help:
    app_name: ${hydra.job.name}
    header: '${hydra.help.app_name} is powered by Hydra.

      '
    footer: 'Powered by Hydra (https://hydra.cc)

      Use --hydra-help to view Hydra specific help

      '
    template: '${hydra.help.header}

      == Configuration groups ==

      Compose your configuration from those groups (group=option)


      $APP_CONFIG_GROUPS


      == Config ==

      Override anything in the config (foo.bar=value)


      $CONFIG


      ${hydra.help.footer}

      '
  hydra_help:
    template: 'Hydra (${hydra.runtime.version})

      See https://hydra.cc for more info.


      == Flags ==

      $FLAGS_HELP


      == Configuration groups ==

      Compose your configuration from those groups (For example, append hydra/job_logging=disabled
      to command line)


      $HYDRA_CONFIG_GROUPS


      Use ''--cfg hydra'' to Show the Hydra config.

      '
    hydra_help: ???
  hydra_logging:
    version: 1
    root: null
    disable_existing_loggers: false
  job_logging:
    version: 1
    root: null
    disable_existing_loggers: false
  env: {}
  mode: MULTIRUN
  searchpath: []
  callbacks:
    claim:
      _target_: embedlab.cli.sweep.Claim
      launch: ${launch:}
  output_subdir: .hydra
  overrides:
    hydra:
    - hydra.sweep.dir='oldsweep'
    - hydra.mode=MULTIRUN
    task:
    - corpus.path='text.txt'
    - dim=4
    - threads=1
    - task=ner
    - task.train='tags.txt'
    - embedding=random
    - tagger.epochs=1
    - logger=csv
  job:
    name: evaluate
    chdir: false
    override_dirname: corpus.path='text.txt',dim=4,embedding=random,logger=csv,tagger.epochs=1,task.train='tags.txt',task=ner,threads=1
    id: ???
    num: ???
    config_name: evaluate
    env_set: {}
    env_copy: []
    config:
      override_dirname:
        kv_sep: '='
        item_sep: ','
        exclude_keys: []
  runtime:
    version: 1.3.8
    version_base: '1.3'
    cwd: /project
    config_sources:
    - path: hydra.conf
      schema: pkg
      provider: hydra
    - path: /embedlab/conf
      schema: file
      provider: main
    - path: ''
      schema: structured
      provider: schema
    output_dir: ???
    choices:
      task: ner
      combination: concat
      embedding: random
      logger: csv
      trainer: cpu
      data: sample
      hydra/env: default
      hydra/callbacks: null
      hydra/job_logging: none
      hydra/hydra_logging: none
      hydra/hydra_help: default
      hydra/help: default
      hydra/sweeper: basic
      hydra/launcher: basic
      hydra/output: default
  verbose: false
data:
  name: sample
  corpus: sample
  datasets:
    pos: sample
    chunk: sample
    ner: sample
    mention: sample
    analogy: google
    ws353: ws353
    simlex: simlex
trainer:
  accelerator: cpu
logger:
  name: csv
  _target_: embedlab.experiment.tracking.CsvTracker
corpus:
  path: text.txt
  format: auto
  field: text
  encoding: utf-8
pipeline: en_core_web_sm
dim: 4
min_count: '${sized:{sample: 3, open: 10, paper: 100}}'
window: 5
lowercase: true
seed: 1
threads: 1
repeatable: null
checkpoint_seconds: 600
memory_mb: 512
data_dir: ${oc.env:EMBEDLAB_DATA,data}
store: outputs/store
export: null
underscores: false
models:
  cbow:
    name: cbow
    _target_: embedlab.models.cbow.CBOW
    epochs: '${sized:{sample: 20, open: 5, paper: 5}}'
    lr: 0.05
    negatives: 5
    subsample: 0.0001
  cslm:
    name: cslm
    _target_: embedlab.models.cslm.CSLM
    epochs: '${sized:{sample: 2, open: 1, paper: 1}}'
    lr: '${sized:{sample: 0.005, open: 0.003, paper: 0.001}}'
    batch_size: '${sized:{sample: 512, open: 1024, paper: 1024}}'
    hidden: '${sized:{sample: 128, open: 256, paper: 1024}}'
    shortlist: '${sized:{sample: 4096, open: 16384, paper: 16384}}'
    softmax: '${sized:{sample: sampled, open: sampled, paper: full}}'
    samples: '${sized:{sample: 256, open: 512, paper: 1024}}'
    held_out: 100000
  deps:
    name: deps
    _target_: embedlab.models.deps.Deps
    epochs: '${sized:{sample: 15, open: 3, paper: 3}}'
    lr: 0.025
    negatives: 5
    context_min_count: ${min_count}
  glove:
    name: glove
    _target_: embedlab.models.glove.GloVe
    epochs: '${sized:{sample: 25, open: 15, paper: 15}}'
    lr: 0.05
    x_max: '${sized:{sample: 10, open: 10, paper: 100}}'
  skipgram:
    name: skipgram
    _target_: embedlab.models.skipgram.SkipGram
    epochs: '${sized:{sample: 20, open: 5, paper: 5}}'
    lr: 0.025
    negatives: 5
    subsample: 0.0001
  fasttext:
    name: fasttext
    _target_: embedlab.baselines.fasttext.FastText
    epochs: '${sized:{sample: 10, open: 5, paper: 5}}'
    lr: 0.05
    negatives: 5
    subsample: 0.0001
    min_n: 3
    max_n: 6
    buckets: '${sized:{sample: 100000, open: 500000, paper: 2000000}}'
  svd:
    name: svd
    _target_: embedlab.baselines.svd.SVD
    smoothing: 0.75
    power: 0.5
embedding:
  name: random
  sources:
  - random
  path: null
  encoding: utf-8
  allow_pickle: false
combination:
  name: concat
  _target_: embedlab.combine.concat.Concat
  vocabulary: intersection
  centre: false
  drop_top: 0
  unit_length: false
  weights: null
task:
  name: ner
  _target_: embedlab.tasks.tagging.task.SpanTagging
  settings: ${tagger}
  dataset: null
  train: tags.txt
  dev: null
  test: null
  format: auto
  word_column: null
  tag_column: null
  encoding: utf-8
tagger:
  epochs: 1
  lr: '${sized:{sample: 0.004, open: 0.002, paper: 0.002}}'
  batch_size: '${sized:{sample: 256, open: 512, paper: 512}}'
  seed: ${seed}
  tune: '${sized:{sample: false, open: false, paper: true}}'
  lr_grid:
  - 0.0005
  - 0.001
  - 0.002
  - 0.004
  batch_size_grid:
  - 128
  - 512
  fine_tune: false
  case: false
  suffix: false
  viterbi: false
analogy:
  candidates: 300000
  method: add
auto:
  tasks: null
  seconds: '${sized:{sample: 60, open: 600, paper: 3600}}'
  trials: 200
  stand_in: true
  seed: ${seed}
hold_out: false
floor: true
with_sources: true
