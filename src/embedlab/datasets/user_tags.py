"""The user's tagged files, divided into train, dev and test where the user has not done so."""

import re
from collections.abc import Sequence
from os.path import commonpath

from embedlab.datasets.named_splits import by_name, given_first, relative_names, without_held_out
from embedlab.datasets.splits import WSJ_SECTIONS, Counted, Splits, hold_out, once_each, read_all
from embedlab.errors import EmbedlabError
from embedlab.formats.paths import find_sources
from embedlab.formats.source import InputFile
from embedlab.formats.tagged.sentences import TaggedSentence, Wanted
from embedlab.formats.texts.labels import usual_spellings
from embedlab.system import progress

# A distribution has the same sentences in several layers. The first of these that it has is the one to read.
_LAYERS = [
    re.compile(rf"{end}(\.(gz|bz2|xz))?$") for end in (r"\.mrg", "gold_conll", r"wsj_\d{4}\.pos", r"\.conllu")
]
_WSJ = re.compile(r"wsj_(\d\d)\d\d\.")
_LANGUAGES = {"english", "chinese", "arabic"}  # the folders of CoNLL-2012


def user_splits(wanted: Wanted, paths: Sequence[str | None], encoding: str = "utf-8") -> tuple[Splits, str]:
    """The splits of the user's files, and a phrase on how they were split.

    `paths` are those of train, dev and test, of which the last two may be None.
    """
    groups = [tagged_files(find_sources(path, encoding, "task.encoding")) if path else [] for path in paths]
    how = ["as given"] if all(groups) else []
    if not all(groups) and (inside := _by_section(groups[0])):
        groups, how = given_first(inside, groups), ["into the Treebank's sections 0-18, 19-21 and 22-24"]
    elif not all(groups) and (inside := by_name(groups[0])):
        groups, how = given_first(inside, groups), ["by the names of its files"]
    groups = without_held_out(groups)
    read = read_all(groups, wanted)
    for sources, part in zip(groups, read, strict=True):
        if sources:
            others = f" and {len(sources) - 1:,} more" if len(sources) > 1 else ""
            progress.once(f"Read {sources[0]}{others} as {part.reading}.")
    parts = [part.sentences for part in read]
    if wanted.spans:
        parts = _with_one_spelling_for_a_type(parts, paths[0])
    _warn_if_misread(groups[0][0], parts[0])
    if missing := [name for name, part in zip(Splits._fields, parts, strict=True) if not part]:
        (rest, *tenths), units = hold_out(parts[0], len(missing))
        if not (rest and all(tenths)):
            raise EmbedlabError(
                f"{paths[0]} has too few different {units} to spare some as {' and '.join(missing)}: "
                "give more, or task.dev and task.test. Those that differ only in numbers count as one."
            )
        parts = [rest, *(part or tenths.pop(0) for part in parts[1:])]
        each = " each" if len(missing) > 1 else ""
        how.append(f"by a fixed shuffle, with a tenth of the {units}{each} as {' and '.join(missing)}")
    splits = Counted.of(parts, read)
    if not all(paths):
        sizes = ", ".join(f"{len(part):,} {name}" for name, part in splits._asdict().items())
        progress.once(f"{paths[0]} is split {', and '.join(how)}: {sizes} sentences.")
        if len(splits.test) < 100:
            progress.warn("So few test sentences can hardly rank embeddings: give more, or a task.test.")
    if wanted.spans and not _labels(splits.train, wanted):
        raise EmbedlabError(
            f"The training sentences of {paths[0]} hold no span, when read as {read[0].reading}: if their "
            "tags are elsewhere, set task.tag_column."
        )
    for sources, sentences in zip(groups[1:], splits[1:], strict=True):
        if sources:
            _warn_if_unfit(sources[0], sentences, splits.train, wanted)
    return splits, ", and ".join(how)


def tagged_files(sources: list[InputFile]) -> list[InputFile]:
    """The files that hold the tags, among all those of a folder or a distribution."""
    names = {source: source.name.name.lower() for source in sources}
    layers = ([source for source in sources if layer.search(names[source])] for layer in _LAYERS)
    data = [source for source in sources if not source.is_about_the_data]
    chosen = once_each(next(filter(None, layers), data or sources))
    if len(chosen) < len(sources):
        other = min(set(sources) - set(chosen), key=str)
        progress.once(
            f"Reading {len(chosen):,} of {len(sources):,} files, like {chosen[0]} and unlike {other}."
        )
    folders = {part.lower() for name in relative_names(chosen) for part in name.parts}
    languages = folders & _LANGUAGES
    if len(languages) > 1:
        raise EmbedlabError(
            f"{commonpath(source.name for source in chosen)} holds {' and '.join(sorted(languages))}: "
            "give a glob for one language, as in 'task.train=conll2012/**/english'."
        )
    return chosen


def _by_section(sources: list[InputFile]) -> list[list[InputFile]] | None:
    """The files of train, dev and test, if they are the Penn Treebank's and cover its usual split."""
    sections = {s: int(match[1]) for s in sources if (match := _WSJ.match(s.name.name.lower()))}
    groups = [[source for source in sections if sections[source] in part] for part in WSJ_SECTIONS]
    return groups if all(groups) and sum(map(len, groups)) == len(sources) else None


def _with_one_spelling_for_a_type(
    parts: list[list[TaggedSentence]], name: object
) -> list[list[TaggedSentence]]:
    """The sentences with one spelling for each type of span, so that PER and Per are one type."""
    tags = (tag for part in parts for sentence in part for tag in sentence.tags if tag != "O")
    usual = usual_spellings((tag[2:] for tag in tags), name)
    if all(kind == spelling for kind, spelling in usual.items()):
        return parts

    def respelt(sentence: TaggedSentence) -> TaggedSentence:
        return sentence._replace(tags=[tag[:2] + usual.get(tag[2:], "") for tag in sentence.tags])

    return [list(map(respelt, part)) for part in parts]


def _warn_if_misread(source: InputFile, sentences: list[TaggedSentence]) -> None:
    words = [word for sentence in sentences for word in sentence.words]
    tags = {tag for sentence in sentences for tag in sentence.tags}
    if len(words) > 300 * len(sentences):
        progress.warn(
            f"{source} has few or no sentence breaks: add empty lines, or a column headed sentence_id."
        )
    if len(tags) > max(len(set(words)), 30):
        progress.warn(
            f"{source} has more different tags than words: see task.word_column and task.tag_column."
        )


def _labels(sentences: list[TaggedSentence], wanted: Wanted) -> list[str]:
    """The tag of each word, or for spans the type of each word inside one."""
    tags = (tag for sentence in sentences for tag in sentence.tags)
    return [tag[2:] for tag in tags if tag != "O"] if wanted.spans else list(tags)


def _warn_if_unfit(
    source: InputFile, sentences: list[TaggedSentence], train: list[TaggedSentence], wanted: Wanted
) -> None:
    """Warn if dev or test has many tags that train lacks, or many sentences that it has."""
    labels, known = _labels(sentences, wanted), set(_labels(train, wanted))
    unseen = sum(label not in known for label in labels) / max(len(labels), 1)
    if unseen > 0.1:
        progress.warn(
            f"{unseen:.0%} of the tags in {source} are not in the training data, and count as errors."
        )
    seen = {tuple(sentence.words) for sentence in train}
    shared = sum(tuple(sentence.words) in seen for sentence in sentences) / len(sentences)
    if shared > 0.5:
        progress.warn(f"{shared:.0%} of the sentences in {source} are in the training data too.")
