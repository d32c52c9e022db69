# What every command shares. One dim, min_count and window for all models is what makes a comparison fair.
# `by_preset` picks the value for the data preset; your own corpus gets that of `open`, unless data=paper.
# `by_effort` gives its first value under effort=classic. Otherwise it gives its second, or leaves it to `effort`.
defaults:
  - data: default
  - trainer: cpu
  - logger: wandb
  - tasks
  - _self_

corpus:
  path: null  # your own: a file, a folder or a glob, compressed or not, or a list of those
  format: auto  # or text (tokenised), prose, wrapped (prose with broken lines), wiki, jsonl, csv, numbered, tagged, conllu
  field: text  # of a JSON Lines record, or the name or number of a table's column
  encoding: utf-8
pipeline: en_core_web_sm  # spaCy's, by name or folder, for `parse` and for the corpus of data=open
teacher: null  # of `distilled`: a sentence-transformers model's name or folder; null: sentence-transformers/all-MiniLM-L6-v2
teacher_prompts:  # what goes before a text, as in "teacher_prompts.query=query: "; null: what the teacher declares
  query: null
  document: null

effort: ${default_effort:}  # classic: the reference tools' settings; standard: by the data's size; thorough: searched
thorough:
  seconds: "${by_preset:{sample: 30, open: 1800, paper: 36000}}"  # of search on dev data, for each model
  seed: 1  # of its trials
unknown: ${exported_unknown:}  # an unseen word's vector: zero or subwords; null: zero under effort=classic, else subwords
pooling: null  # of words into a text: mean, or sif, which weighs by frequency; null: as dev data chooses
centre: "${by_effort:false}"  # each model's finished vectors
whiten: "${by_effort:0}"  # 1 would give all their principal directions the same spread

dim: "${by_preset:{sample: 50, open: 200, paper: 200}}"  # of each model's vectors
min_count: "${by_effort:${by_preset:{sample: 3, open: 10, paper: 100}}}"  # a rarer word gets no row
window: 5  # words on either side; cslm, deps and structured have none
lowercase: true
seed: 1
threads: null  # all the cores that the process may use, or fewer while other programs keep them busy
jobs_at_once: 1  # that share those cores; a launcher on this machine sets it
repeatable: null  # true: a block schedule, at a cost in speed; false: lock-free (Hogwild); null: true for glove and deps
checkpoint_seconds: 600  # how often a model saves its place
memory_mb: 512  # for counting words, contexts and co-occurrences; what does not fit goes to disk, in the store

data_dir: ${oc.env:EMBEDLAB_DATA,data}  # where data sets are kept
store: outputs/store  # where corpora, vectors and scores are kept
export: null  # also write the vectors to this .vec, .txt, .bin or .safetensors file
export_format: null  # or model2vec, spacy or fasttext, for those libraries; for `tag`, jsonl
export_precision: null  # float32, float16 or int8; null: float32, but for a saved predictor the smallest that loses nothing on dev
export_language: en  # of a spaCy pipeline
underscores: false  # in that file, write _ for white space within a word

hydra:
  job:
    chdir: false
  run:
    dir: outputs/${launch:}
  sweep:
    dir: multirun/${launch:}
  callbacks:
    claim:
      _target_: embedlab.cli.sweep.Claim
      launch: ${launch:}
