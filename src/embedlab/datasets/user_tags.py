"""The user's tagged files, divided into train, dev and test where the user has not done so."""

import re
from collections import Counter
from collections.abc import Sequence
from os.path import commonpath
from pathlib import Path

from embedlab import progress
from embedlab.datasets.splits import WSJ_SECTIONS, Counted, Splits, hold_out, once_each, read_all
from embedlab.errors import EmbedlabError
from embedlab.formats.paths import find_sources
from embedlab.formats.source import Source
from embedlab.formats.tagged.sentences import TaggedSentence, Wanted

# A distribution has the same sentences in several layers. The first of these that it has is the one to read.
_LAYERS = [
    re.compile(rf"{end}(\.(gz|bz2|xz))?$") for end in (r"\.mrg", "gold_conll", r"wsj_\d{4}\.pos", r"\.conllu")
]
_WSJ = re.compile(r"wsj_(\d\d)\d\d\.")
_NAMES = [
    re.compile(rf"{name}(?![a-z])")
    for name in (
        "train(ing)?",
        "(?<![a-z])(dev|devel|development|val|valid|validation|testa)",
        "(?<![a-z])(test|testb|testing)",
    )
]
_LANGUAGES = {"english", "chinese", "arabic"}  # the folders of CoNLL-2012


def user_splits(wanted: Wanted, paths: Sequence[str | None], encoding: str = "utf-8") -> tuple[Splits, str]:
    """From the paths of train, and of dev and test or None. Also says how they were split."""
    groups = [tagged_files(find_sources(path, encoding, "task.encoding")) if path else [] for path in paths]
    how = ["as given"] if all(groups) else []
    if not all(groups) and (found := _by_section(groups[0]) or _by_name(groups[0])):
        groups, how = (
            [found[0][0], *(given or inside for given, inside in zip(groups[1:], found[0][1:], strict=True))],
            found[1],
        )
    held_out = {(source.path.resolve(), source.member) for group in groups[1:] for source in group}
    groups[0] = [s for s in groups[0] if (s.path.resolve(), s.member) not in held_out] or groups[0]
    read = read_all(groups, wanted)
    for sources, (_, reading, *_) in zip(groups, read, strict=True):
        if sources:
            others = f" and {len(sources) - 1:,} more" if len(sources) > 1 else ""
            progress.once(f"Read {sources[0]}{others} as {reading}.")
    parts = [part.sentences for part in read]
    _warn_if_misread(groups[0][0], parts[0])
    if missing := [name for name, part in zip(Splits._fields, parts, strict=True) if not part]:
        (rest, *tenths), units = hold_out(parts[0], len(missing))
        if not rest:
            raise EmbedlabError(
                f"{paths[0]} has too few different {units} to spare some as {' and '.join(missing)}."
            )
        parts = [rest, *(part or tenths.pop(0) for part in parts[1:])]
        each = " each" * (len(missing) - 1)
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


def tagged_files(sources: list[Source]) -> list[Source]:
    """Those of a folder that hold the tags."""
    names = {source: source.name.name.lower() for source in sources}
    layers = ([source for source in sources if layer.search(names[source])] for layer in _LAYERS)
    chosen = (
        next(filter(None, layers), [source for source in sources if not source.is_about_the_data]) or sources
    )
    if len(chosen := once_each(chosen)) < len(sources):
        other = next(iter(sorted(set(sources) - set(chosen), key=str)))
        progress.once(
            f"Reading {len(chosen):,} of {len(sources):,} files, like {chosen[0]} and unlike {other}."
        )
    if len(languages := {part for name in _relative(chosen) for part in name.parts} & _LANGUAGES) > 1:
        raise EmbedlabError(
            f"{commonpath(source.name for source in chosen)} holds {' and '.join(sorted(languages))}: "
            "give a glob for one language, as in 'task.train=conll2012/**/english'."
        )
    return chosen


def _relative(sources: list[Source]) -> list[Path]:
    """Their names in lower case, below the folder that they share."""
    root = commonpath(source.name.parent for source in sources)
    return [Path(str(source.name.relative_to(root)).lower()) for source in sources]


def _by_section(sources: list[Source]) -> tuple[list[list[Source]], list[str]] | None:
    sections = {s: int(match[1]) for s in sources if (match := _WSJ.match(s.name.name.lower()))}
    groups = [[source for source in sections if sections[source] in part] for part in WSJ_SECTIONS]
    whole = all(groups) and sum(map(len, groups)) == len(sources)
    return (groups, ["into the Treebank's sections 0-18, 19-21 and 22-24"]) if whole else None


def _by_name(sources: list[Source]) -> tuple[list[list[Source]], list[str]] | None:
    """The outermost folder, or else the file, that is named like a split decides."""
    groups: list[list[Source]] = [[], [], [], []]
    for source, name in zip(sources, _relative(sources), strict=True):
        kinds = (
            [index for index, pattern in enumerate(_NAMES) if pattern.search(part)] for part in name.parts
        )
        groups[next((kind[0] for kind in kinds if len(kind) == 1), -1)].append(source)
    *groups, others = groups
    if not (groups[0] and any(groups[1:])):
        return None
    if others:
        raise EmbedlabError(
            f"{others[0]} lies among files that are named train, dev or test, but is none of them: "
            "give task.train, task.dev and task.test their own files."
        )
    return groups, ["by the names of its files"]


def _warn_if_misread(source: Source, sentences: list[TaggedSentence]) -> None:
    words = [word for sentence in sentences for word in sentence.words]
    tags = {tag for sentence in sentences for tag in sentence.tags}
    if len(words) > 300 * len(sentences):
        progress.warn(
            f"{source} has few or no sentence breaks: add empty lines, or a column headed sentence_id."
        )
    kinds = Counter(kind.casefold() for kind in {tag[2:] for tag in tags if tag[1:2] == "-"})
    if twice := [kind for kind, spellings in kinds.items() if spellings > 1]:
        progress.warn(f"{source} spells the type {twice[0]!r} in several cases, which count as other types.")
    if len(tags) > max(len(set(words)), 30):
        progress.warn(
            f"{source} has more different tags than words: see task.word_column and task.tag_column."
        )


def _labels(sentences: list[TaggedSentence], wanted: Wanted) -> list[str]:
    tags = (tag for sentence in sentences for tag in sentence.tags)
    return [tag[2:] for tag in tags if tag != "O"] if wanted.spans else list(tags)


def _warn_if_unfit(
    source: Source, sentences: list[TaggedSentence], train: list[TaggedSentence], wanted: Wanted
) -> None:
    labels, known = _labels(sentences, wanted), set(_labels(train, wanted))
    if (unseen := sum(label not in known for label in labels) / max(len(labels), 1)) > 0.1:
        progress.warn(
            f"{unseen:.0%} of the tags in {source} are not in the training data, and count as errors."
        )
    seen = {tuple(sentence.words) for sentence in train}
    if (shared := sum(tuple(s.words) in seen for s in sentences) / len(sentences)) > 0.5:
        progress.warn(f"{shared:.0%} of the sentences in {source} are in the training data too.")
