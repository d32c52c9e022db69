"""Run embedlab and a peer in turn, on the same text, settings and threads, and print how they compare.

jobs:
  skipgram, cbow   training, against gensim
  joint            an epoch, against one of gensim's FastText
  glove, deps      training, against Stanford GloVe (needs --glove) and word2vecf (needs --word2vecf)
  analogy          scoring over the whole vocabulary, against gensim
  tagger, cslm     the rate of the dense layers, against one large matrix product
  study            the study of the offline sample, against that of the commit --release
  raw              raw text to token ids, against that commit
  distilling       distilled at its defaults, against that commit's
  answers          commands whose answer is in the store, against `import torch`
  combining        the peak memory of each combination
  loading          a large vector file, against gensim
  reading          a corpus in CoNLL-U, against the same words as plain text
  scale            each of --models on the corpus and on one ten times as long
  billion          skipgram and joint: an epoch on --tokens of raw text, with time, memory and disk
  batched          each of --models: the quality of the steps that a GPU runs, against that of the kernels
  gpu              --models, cslm and the tagger: the CPU, a GPU's plain steps, and its fast paths
  cores            each of --models on one thread, on two, and so on up to --threads
  threads          skipgram and cbow: what a second thread gains
  repeatable       each of --models: a block schedule, against lock-free threads
  busy             the default threads against one, beside busy loops, on the offline sample
  headline         the README's table: joint, skipgram and distilled, beside gensim and model2vec
  quality          joint on eight tasks, against gensim's FastText tuned on dev data
  domain           the same on BC5CDR's NER, with its own text as the corpus
  texts            distilled on word and text tasks, against model2vec's distillation of the same --teacher
  encode           texts to vectors, from an export of distilled, against that model2vec model
  exported         the model2vec export of distilled, in that library, against the same model
  light            texts to vectors in embedlab-inference, against the full package
  baselines        the strong tagger, the search and the classifier, against a CRF, BM25 and TF-IDF
  rivals           spaCy's tagger, fastText's classifier (needs the package fasttext) and the --teacher
  small            each model against random vectors, on 300 to 10,000 texts and on two small sets of tags
  serving          a saved classifier against scikit-learn's, an index at two sizes, and a saved tagger
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from threadpoolctl import threadpool_limits

from embedlab import EmbedlabError
from embedlab.models.teacher import DEFAULT
from embedlab.system.cores import usable_cores

MODELS = ["skipgram", "cbow", "glove", "deps", "joint"]  # those with a peer
WINDOW_MODELS = ["skipgram", "cbow"]
USUAL = ["skipgram", "cbow", "joint", "reading", "answers", "combining"]
JOBS = [
    *MODELS,
    *"""analogy tagger cslm study answers combining loading reading scale batched gpu cores threads repeatable
    busy headline quality domain texts encode light baselines small serving raw distilling billion
    exported rivals""".split(),
]


def parse_arguments() -> argparse.Namespace:
    def absolute(text: str) -> Path:
        return Path(text).expanduser().resolve()

    def positive(text: str) -> int:
        if int(text) < 1:
            raise argparse.ArgumentTypeError("must be at least 1")
        return int(text)

    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add(
        "corpus",
        type=absolute,
        nargs="?",
        help="tokenised text, or CoNLL-U; default: the corpus of data=open",
    )
    add("--raw", type=absolute, help="raw text, for raw and billion; default: that of data=open's corpus")
    add("--tokens", type=positive, default=10**9, help="for billion, which repeats the raw text to reach it")
    add("--jobs", nargs="+", choices=JOBS, metavar="JOB", help=f"default: {' '.join(USUAL)}")
    add(
        "--models",
        nargs="+",
        choices=[*MODELS, "structured", "cslm"],
        help="for the jobs that name it; alone, these are the jobs",
    )
    add("--repeats", type=positive, default=3, help="timed runs of each side (default: 3)")
    add("--seeds", type=positive, help="scores are means over this many, or over --repeats if more")
    add("--epochs", type=positive, help="in place of each model's usual number")
    add("--dim", type=positive, default=200)
    add("--min-count", type=positive, default=10)
    add("--threads", type=positive, default=usable_cores())
    add("--quality", nargs="+", default=["men", "google"], help="word data sets to score on")
    add("--tags", default="ewt", help="the POS data set for the tagger")
    add("--trials", type=positive, default=6, help="settings of gensim's FastText to try (default: 6)")
    add("--teacher", default=DEFAULT, help=f"a name on the Hub, or a folder (default: {DEFAULT})")
    add("--rows", type=positive, default=2_000_000, help="of the vector file to load")
    add("--data-dir", type=absolute, default=os.environ.get("EMBEDLAB_DATA", "data"))
    add("--keep", type=absolute, default="outputs/benchmarks", help="holds the inputs and the peers' vectors")
    add("--glove", type=absolute, help="the folder of Stanford GloVe's programs")
    add("--word2vecf", type=absolute, help="the folder of word2vecf's programs")
    add("--only", nargs="+", metavar="SET", help="for baselines, rivals and small: just these data sets")
    add("--release", default="99493ec", help="the commit to compare with (default: the latest release)")
    args = parser.parse_args()

    programs = {"glove": (args.glove, "glove"), "deps": (args.word2vecf, "word2vecf")}
    args.corpus = args.corpus or args.data_dir / "corpora/enwiki-2015-AA.conllu.xz"
    args.raw = args.raw or args.data_dir / "corpora/enwiki-2015-AA.txt.xz"
    with_programs = [job for job, (folder, _) in programs.items() if folder]
    args.jobs = args.jobs or args.models or [*USUAL, *with_programs]
    if "structured" in args.jobs:
        parser.error("structured has no peer: name a job that takes --models, such as --jobs scale")
    for job, (folder, name) in programs.items():
        if job in args.jobs and not (folder and (folder / name).is_file()):
            parser.error(f"{job} needs --{name}, the folder that holds the built program `{name}`")
    args.models = args.models or ["skipgram", "cbow", "glove"]
    args.seeds = max(args.seeds or 1, args.repeats)
    if "threads" in args.jobs and not set(args.models) & set(WINDOW_MODELS):
        parser.error("threads needs skipgram or cbow among --models")
    return args


def main() -> None:
    args = parse_arguments()
    from benchmarks import (
        analogies,
        answers,
        baselines,
        batched,
        busy,
        combining,
        dense,
        gpu,
        headline,
        light,
        loading,
        quality,
        reading,
        release,
        repeatable,
        rivals,
        scale,
        second_thread,
        serving,
        small,
        texts,
        training,
    )
    from benchmarks.inputs import Setup
    from embedlab.datasets import catalogue

    whole: dict[str, Callable[[Setup], None]] = {
        "analogy": analogies.compare,
        "tagger": dense.tagger,
        "cslm": dense.cslm,
        "study": release.study,
        "raw": release.raw_text,
        "distilling": release.distilling,
        "billion": lambda setup: scale.billion(setup, args.tokens),
        "exported": texts.exported,
        "answers": answers.compare,
        "combining": combining.compare,
        "busy": busy.compare,
        "headline": headline.compare,
        "quality": quality.on_the_corpus,
        "domain": quality.on_bc5cdr,
        "texts": texts.compare,
        "encode": texts.encode,
        "light": light.compare,
        "baselines": baselines.compare,
        "rivals": rivals.compare,
        "small": small.compare,
        "serving": serving.compare,
        "reading": reading.compare,
        "loading": loading.compare,
        "gpu": lambda setup: gpu.compare(setup, args.models),
    }
    by_model = {
        "scale": scale.compare,
        "batched": batched.compare,
        "threads": second_thread.compare,
        "repeatable": repeatable.compare,
        "cores": scale.cores,
    }
    args.keep.mkdir(parents=True, exist_ok=True)
    # Scratch files run to gigabytes, and the system's own folder for them may be held in memory.
    with tempfile.TemporaryDirectory(dir=args.keep) as folder, threadpool_limits(args.threads, "blas"):
        values = {**vars(args), "folder": Path(folder)}
        setup = Setup(**{field.name: values[field.name] for field in fields(Setup)})
        if {*MODELS, "batched", "repeatable", "gpu"} & set(args.jobs):
            _ = setup.tasks  # a missing data set is reported before any training
        if {"tagger", "gpu"} & set(args.jobs):
            catalogue.find(args.tags, "pos").load(args.data_dir)
        for job in args.jobs:
            if job in MODELS:
                training.compare(setup, job)
            elif job in whole:
                whole[job](setup)
            else:
                for model in args.models:
                    if job != "threads" or model in WINDOW_MODELS:
                        by_model[job](setup, model)


if __name__ == "__main__":
    try:
        main()
    except EmbedlabError as error:
        sys.exit(f"Error: {error}")
