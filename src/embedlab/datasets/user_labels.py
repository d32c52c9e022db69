"""The user's labelled texts: tables, or a folder for each class, as train, dev and test."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

from embedlab.datasets.named_splits import by_name, given_first, relative_names, split_named, without_held_out
from embedlab.errors import EmbedlabError
from embedlab.formats.paths import find_sources
from embedlab.formats.source import InputFile, described
from embedlab.formats.tables.read import RECORD_SUFFIXES
from embedlab.formats.texts import labels
from embedlab.formats.texts.labelled import Labelled, LabelledFile, is_fasttext, read_with_parts
from embedlab.formats.texts.records import check_fit, some
from embedlab.system import progress

T = TypeVar("T")


class Parts(NamedTuple):
    rows: list[list[Labelled]]  # of train, dev and test, of which the last two may have none
    is_divided: bool  # whether task.train was divided already, by the names of its files or by a column
    text_columns: list[str]  # of the training data


def read_parts(
    paths: Sequence[str | None],
    encoding: str,
    missing_labels: Sequence[str | int] | None = None,
    **columns: Any,
) -> Parts:
    """The rows of train, dev and test, with one spelling for a class."""
    files = [_data_files(find_sources(path, encoding, "task.encoding")) if path else [] for path in paths]
    inside = None if all(files) else _by_name(files[0])
    files = without_held_out(given_first(inside, files) if inside else files)
    check_fit([source for part in files for source in part])
    read = [_read(part, columns) if part else LabelledFile([], []) for part in files]
    parts = [[row for row, _ in part.rows] for part in read]
    if by_column := _by_column(read[0].rows):
        parts = given_first(by_column, parts)
    names = [described(part or files[0]) for part in files]

    train, *others = ([row.label for row in part] for part in parts)
    for name, held_out in zip(names[1:], others, strict=True):
        _check_labelled(name, held_out, train)
    missing = labels.missing_marks(train, [*others[0], *others[1]], missing_labels, paths[0])
    parts = [_without(missing, part, name) for part, name in zip(parts, names, strict=True)]

    usual = labels.usual_spellings((row.label for part in parts for row in part), paths[0])
    parts = [[row._replace(label=usual[row.label]) for row in part] for part in parts]
    return Parts(parts, bool(inside or by_column), read[0].text_columns)


def _by_name(sources: list[InputFile]) -> list[list[InputFile]] | None:
    """The files of train, dev and test, or None if their names do not divide them.

    A class may be called `training` or `test`, so in the folders of classes only inner folders count.
    """
    if not _are_in_class_folders(sources):
        return by_name(sources)
    splits = [split_named(name.parts[1]) if name.parts[2:] else None for name in relative_names(sources)]
    return _divided_by(splits, sources)


def _by_column(rows: list[tuple[Labelled, str]]) -> list[list[Labelled]] | None:
    """The rows of train, dev and test, or None if their column `split` does not divide them."""
    splits = {name: split_named(name) for name in {name for _, name in rows}}
    return _divided_by([splits[name] for _, name in rows], [row for row, _ in rows])


def _divided_by(splits: list[int | None], items: list[T]) -> list[list[T]] | None:
    """The items of train, dev and test, or None unless each has a split, and train and another have some."""
    if None in splits or 0 not in splits or not any(splits):
        return None
    return [[item for item, split in zip(items, splits, strict=True) if split == part] for part in range(3)]


def _data_files(sources: list[InputFile]) -> list[InputFile]:
    """The files without Spark's marker, and without a README or a licence at the top of their folder."""
    sources = [source for source in sources if source.name.name != "_SUCCESS"] or sources
    names = zip(sources, relative_names(sources), strict=True)
    return [source for source, name in names if name.parts[1:] or not source.is_about_the_data] or sources


def _are_in_class_folders(sources: list[InputFile]) -> bool:
    """Whether the files are single texts in several folders, which are not just train, dev and test."""
    names = zip(sources, relative_names(sources), strict=True)
    inside = {source: name.parts[0] for source, name in names if name.parts[1:]}
    folders = set(inside.values())
    if len(folders) < 2 or all(split_named(folder) is not None for folder in folders):
        return False
    first = next(iter(inside))
    return not (first.has_suffix(*RECORD_SUFFIXES) or is_fasttext(first))


def _read(sources: list[InputFile], columns: dict[str, Any]) -> LabelledFile:
    if columns or not _are_in_class_folders(sources):
        files = [read_with_parts(source, **columns) for source in sources]
        return LabelledFile([row for file in files for row in file.rows], files[0].text_columns)
    rows, empty = [], []
    for source, name in zip(sources, relative_names(sources), strict=True):
        if not name.parts[1:]:
            raise EmbedlabError(
                f"{source} lies beside folders that each hold the texts of a class, and so has none: move "
                "it, or give a glob that leaves it out."
            )
        if text := "".join(source.blocks()).strip():
            rows.append((Labelled(text, name.parts[0]), ""))
        else:
            empty.append(str(source))
    if empty:
        progress.warn(f"Empty files are left out: {some(empty)}.")
    return LabelledFile(rows, [])


def _check_labelled(name: str, held_out: Sequence[str], train: Sequence[str]) -> None:
    """Refuse or warn of a dev or test part with only one label.

    Benchmarks hide the labels of their test files behind one value.
    """
    classes = set(map(labels.class_of, set(held_out)))
    if len(classes) != 1 or len(held_out) < 2:
        return
    if not classes <= set(map(labels.class_of, set(train))):
        raise EmbedlabError(
            f"{name} has no labels, since all are {held_out[0][:40]!r}, which is no class of the training "
            "texts: give task.train and task.test files that have labels."
        )
    progress.warn(f"Every text of {name} has the label {held_out[0][:40]!r}, which may be a placeholder.")


def _without(missing: set[str], rows: list[Labelled], name: str) -> list[Labelled]:
    """The rows whose label is not one of the `missing` marks. A warning counts the others."""
    kept = [row for row in rows if row.label not in missing]
    if len(kept) < len(rows):
        marks = some(sorted(missing.intersection(row.label for row in rows)))
        if not kept:
            raise EmbedlabError(f"{name} has no labels, since all are {marks}.")
        progress.warn(f"{name}: {len(rows) - len(kept):,} rows are left out, for the missing label {marks}.")
    return kept
