"""Documents that are only to be searched or classified, and so need no ids of their own."""

import os
from collections.abc import Sequence

from embedlab.errors import EmbedlabError
from embedlab.formats.json_records import is_json
from embedlab.formats.source import InputFile
from embedlab.formats.tables.read import RECORD_SUFFIXES
from embedlab.formats.tables.roles import Given
from embedlab.formats.text_columns import DEFAULT_FIELD, is_table
from embedlab.formats.texts.collections import read_texts
from embedlab.system.files import expand


def file_names(sources: Sequence[InputFile], path: str) -> list[str] | None:
    """The name of each file within the folder or glob at `path`, or None if that names one file."""
    if len(sources) == 1 and expand(path).is_file():
        return None
    root = os.path.commonpath([source.name.absolute().parent for source in sources])
    return [source.name.absolute().relative_to(root).as_posix() for source in sources]


def is_one_text(source: InputFile) -> bool:
    """Whether a file of a folder is a text, and no table of them."""
    return not source.has_suffix(*RECORD_SUFFIXES)


def read_documents(
    sources: Sequence[InputFile], path: str, text_column: Given | Sequence[Given] = None
) -> dict[str, str]:
    """The texts by their ids, from the files at `path`.

    A row of a table without ids, or a line of plain text, has the number of its line. In a folder, a file of
    plain text is one document and has its name, which also stands before such a number.
    """
    names = file_names(sources, path)
    if names is None:
        (source,) = sources
        start = source.start()
        if (
            text_column
            or not start.strip()
            or is_json(source, start)
            or is_table(source, start, DEFAULT_FIELD)
        ):
            return read_texts(source, text_column, needs_ids=False)
        return {str(number): line for number, line in source.lines() if line.strip()}
    documents: dict[str, str] = {}
    for source, name in zip(sources, names, strict=True):
        if is_one_text(source):
            found = {name: "".join(source.blocks())}
        else:
            found = read_texts(source, text_column, needs_ids=False, prefix=f"{name}:")
        if repeated := found.keys() & documents.keys():
            raise EmbedlabError(f"{source} has the id {min(repeated)[:40]!r}, as an earlier file does.")
        documents |= found
    return documents
