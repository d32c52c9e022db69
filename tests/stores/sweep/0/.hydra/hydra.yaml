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
    id: '0'
    num: 0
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
    output_dir: /project/oldsweep/0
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
