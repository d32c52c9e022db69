"""`--help`. Hydra's own takes seconds, and would drop the comments that explain the settings."""

import re
import textwrap
from collections.abc import Sequence

USAGE = """\
usage: embedlab COMMAND [key=value ...]

  study      compare the embeddings that suit the tasks, and recommend one
  train      train one embedding
  evaluate   score an embedding on a task; with -m, a sweep
  report     write a sweep's verdict, tables and plots
  dashboard  save a W&B workspace for the runs
  export     write an embedding, or a combination, to a file
  tag        tag new text, with the tagger that `evaluate` scores
  classify   give new texts a label, with a saved classifier
  search     find documents, with a saved index; or build one
  neighbours show the nearest words, under one embedding or several
  parse      parse a corpus with spaCy, for the dependency embeddings
  store      list what is stored, or remove some of it

`embedlab COMMAND --help` lists the choices and settings."""

_HEADERS = {
    "study": """\
Score random vectors, the models, and the sets simple and best under three combinations, on every task
that the data has, and recommend one. Outside effort=classic, a text task gets the rows that can win it,
and the two best on a tagging task get the strong tagger. What is in the store is not trained again.

  embedlab study                            the offline sample
  embedlab study data=open                  19 million tokens and public data sets, downloaded once
  embedlab study corpus.path=my.conllu      your corpus, on the word benchmarks
  embedlab study task=classify task.train=tickets.csv    your labelled texts, which are the corpus too
  embedlab study task=pos,ner seed=1,2,3    some of the tasks, three times
  embedlab study hydra/launcher=joblib      several jobs at once; or hydra/launcher=slurm

  also     more rows: vector files or choices of embedding, as in 'also=[a.vec,svd,all-auto]'
  teacher  a sentence-transformers model, for the rows distilled and mix-pca
  export   the file for the embedding that dev data chose
  tagger.save, classifier.save, index.save   the file for the recommended predictor

It takes the settings of `embedlab evaluate --help`, except embedding and combination. A setting such
as combination.tune or task.train goes to the combinations or tasks that have it.""",
    "train": """\
Train one embedding.

  embedlab train model=skipgram model.epochs=10 corpus.path=my.txt export=my.vec""",
    "evaluate": """\
Score an embedding on a task, after training whatever the store lacks.

  embedlab evaluate embedding=glove models.glove.epochs=30 task=analogy
  embedlab evaluate -m embedding=glove,cbow task=pos,ner
  embedlab evaluate embedding=file embedding.path=my.vec task=ner task.train=my-tags.txt
  embedlab evaluate -m embedding=best combination=auto task=pos,ws353""",
    "report": """\
Print the tables and the verdict of finished runs, and write report.html with the tables as Markdown, LaTeX
and CSV. Every sweep does this at its end.

  embedlab report                           the latest sweep under multirun/
  embedlab report runs=FOLDER               another, or everything below a folder
  embedlab report runs=FIRST,SECOND to=both several as one

  runs    the folders that hold the results
  to      where to write (default: the folder of runs, or for several a new one under outputs/)
  words   whose nearest neighbours to show, as in words=bank,cold""",
    "dashboard": """\
Save a workspace for embedlab's runs to a W&B project, after `wandb login`. Needs the extra `dashboard`.

  embedlab dashboard logger.entity=my-team

  logger.entity    your W&B user or team
  logger.project   default: WANDB_PROJECT, or else embedlab
  export           write the workspace's definition to this JSON file, and send nothing""",
    "export": """\
Write an embedding to a file, after training whatever the store lacks.

  embedlab export embedding=glove corpus.path=my.txt export=my.vec
  embedlab export embedding=custom 'embedding.sources=[glove,other.bin]' combination=pca export=mix.vec

The suffix picks the format: .vec, .txt or .bin, which .gz, .bz2 or .xz may follow, or .safetensors, which
alone holds all that was scored.

  export_format      model2vec, spacy or fasttext, for those libraries
  export_precision   float32, float16 or int8, for .safetensors and model2vec
  task               also score the file, if it loses something

It takes the settings of `embedlab evaluate --help`: give those that you scored with, to get the same
vectors.""",
    "tag": """\
Tag new text, after training whatever the store lacks. The output has a word and its tag on each line.

  embedlab tag text.path=new.txt embedding=deps task=pos
  embedlab tag text.path=new.txt embedding=file embedding.path=my.vec task=ner task.train=tags.txt

  text.path, .format, .field, .encoding   the text, read as a corpus is
  export                                  the file to write (default: standard output)
  export_format=jsonl                     JSON Lines with character offsets, as export=FILE.jsonl gives too
  tagger.save, tagger.load                a tagger in one file, which needs no corpus, store or training data

It takes the settings of `embedlab evaluate --help`: give those that you scored with, to get the same
tagger.""",
    "classify": """\
Give each row of a file a label and a confidence, and keep its other columns.

  embedlab classify classifier.load=my.safetensors text.path=new.csv export=out.csv
  embedlab classify task.train=tickets.csv classifier.save=my.safetensors    on TF-IDF, or on an embedding=

  text.path, .field, .encoding   a table, JSON Lines or a text a line, and the column of its text
  text.format                    csv, jsonl, or text for lines, where it is guessed wrongly
  export                         the .csv, .tsv or .jsonl file to write (default: standard output)

`embedlab study task=classify task.train=tickets.csv classifier.save=FILE` saves the best classifier.""",
    "search": """\
Find the documents that best match each query, or build an index. That needs no judgements.

  embedlab search task.documents=docs.csv index.save=my.safetensors
  embedlab search index.load=my.safetensors 'queries=[lost card,exchange rate]'

  task.documents   a table or JSON Lines, with ids or without; a text a line; or a folder of texts
  queries          put one that has a comma in double quotes
  count            how many documents (default: 10)
  export           a .csv, .tsv or .jsonl file for the hits (default: standard output)

It takes the settings of `embedlab evaluate --help`, but by default has embedding=contrastive and
lexical=true. With judgements, `embedlab study task=retrieval index.save=FILE` saves the best index.""",
    "neighbours": """\
Show the nearest words by cosine, after training whatever the store lacks.

  embedlab neighbours 'words=[bank,cold]' corpus.path=my.txt embedding=joint,glove
  embedlab neighbours 'words=[bank,cold]' embedding=file embedding.path=a.safetensors,b.vec

  words   a word outside the vocabulary gets a vector from its spelling, and a mark
  count   how many neighbours (default: 10)

It takes the settings of `embedlab evaluate --help`. key=a,b gives a column for each value.""",
    "parse": """\
Parse a corpus into CoNLL-U with a spaCy pipeline. Run again, an interrupted parse carries on.

  embedlab parse corpus.path=my.txt export=my.conllu
  embedlab parse corpus.path=textes/ export=textes.conllu.gz pipeline=fr_core_news_sm

  corpus.path, .format, .field, .encoding   the text, as in `embedlab train --help`
  export                                    the file to write
  pipeline                                  its name or folder (default: en_core_web_sm)
  threads                                   how many processes parse (default: one for each core)
  store                                     where finished chunks wait (default: outputs/store)""",
    "store": """\
List the corpora, embeddings and scores that are stored, with their keys and sizes, or remove some.

  embedlab store
  embedlab store store=FOLDER               another than outputs/store
  embedlab store remove=3fa9c1d2,glove      by key, or by the name before the colon
  embedlab store remove=score,unfinished    a whole kind, and what interrupted jobs have left

Whatever is removed is built again when a job needs it. What is being built stays.""",
}
COMMANDS = list(_HEADERS)

_DEFAULT = re.compile(r"^  - (\w+): (\w+)(?:  #.*)?$", re.MULTILINE)
_PLUMBING = re.compile(r"^(#|defaults:|hydra:|name:|_target_:|settings:).*\n(  .*\n)*", re.MULTILINE)
_BY_PRESET = re.compile(r"\$\{by_preset:\{(.*?)\}\}")
_BY_EFFORT = re.compile(r"\$\{by_effort:(.*?)(?:,(\S+))?\}(?=\"?( +#|$))", re.MULTILINE)


def describe(command: str, arguments: Sequence[str]) -> str:
    """The choices, the general settings, and the settings of whatever `arguments` choose."""
    if command not in ("train", "evaluate"):
        return _HEADERS[command]
    from embedlab.config.options import Options
    from embedlab.config.search_path import FOLDER

    options = Options()
    files = "".join(
        (FOLDER / f"{name}.yaml").read_text("utf-8") + "\n" for name in ("common", "tasks", command)
    )
    given = {key: value for key, _, value in (argument.partition("=") for argument in arguments)}
    choices = []
    of_choices = []
    for group, default in _DEFAULT.findall(files):
        default = options.node(group, default).get("name", default)
        line = f"  {group}: {', '.join(options.names(group))} (default: {default})"
        choices.append(textwrap.fill(line, 110, subsequent_indent="    ", break_on_hyphens=False))
        if group in ("data", "trainer"):
            continue
        name = given[group] if given.get(group) in options.names(group) else default
        folder = key = group
        if group == "embedding" and name in options.models:
            folder = "model" if name in options.names("model") else "baseline"
            key = f"models.{name}"
        file = FOLDER / folder / f"{name}.yaml"
        text = _settings(file.read_text("utf-8")) if file.exists() else ""
        if text:
            of_choices.append(f"{key}:  # of {name}\n  " + text.replace("\n", "\n  "))
    return "\n\n".join(
        [
            _HEADERS[command],
            "Choices, as group=choice:\n" + "\n".join(choices),
            "Settings, as key=value or key.subkey=value. With -m, key=a,b runs a job for each value.\n"
            "Where a default depends on `data`, your own corpus gets that of `open`, unless data=paper.\n"
            "Give a choice with --help, such as task=ner or model=glove, to see its settings too.",
            _settings(files),
            *of_choices,
        ]
    )


def _settings(yaml: str) -> str:
    """The settings of a YAML file with their comments, and with words in the place of its resolvers."""
    text = _BY_PRESET.sub(r"(\1)", _PLUMBING.sub("", yaml)).replace("${default_effort:}", "by the data")
    text = text.replace("${exported_unknown:}", "null")
    text = _BY_EFFORT.sub(lambda match: f"{match[1]} if classic, else {match[2] or 'by effort'}", text)
    return re.sub(r"\n{3,}", "\n\n", text.replace('"', "")).strip()
