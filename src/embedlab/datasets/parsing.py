"""From a corpus to a CoNLL-U file, a chunk at a time on each core.

A chunk is named by a hash of its text, and is kept until the file is whole, so an interrupted run carries on.
"""

import gzip
import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from embedlab.datasets import pipeline as pipelines
from embedlab.datasets.pipeline import Paragraph
from embedlab.errors import EmbedlabError
from embedlab.formats import conllu
from embedlab.formats.corpora import Reading
from embedlab.formats.paths import files_below
from embedlab.formats.source import InputFile
from embedlab.system import guard, partials, progress
from embedlab.system.digests import digest
from embedlab.system.files import locked, writing
from embedlab.system.processes import end_with_parent

_VERSION = 1  # raise it with any change to what the same text and pipeline give
_CHUNK = 100_000  # characters, which are a few seconds' work
_LONGEST = 10_000  # characters of a paragraph, since a parser's memory grows with them
_BREAKS = [re.compile(rf".*{end}", re.DOTALL) for end in (r"[.!?]\s|.*[。！？]", r"\s")]  # noqa: RUF001


@dataclass(frozen=True)
class Parser:
    """Parses corpora with a spaCy pipeline, on several processes."""

    pipeline: str
    scratch: Path  # for the chunks
    workers: int

    def check(self) -> str:
        """Load the pipeline, and return its name and version."""
        return pipelines.title(pipelines.load(self.pipeline))

    def parse(self, reading: Reading, destination: Path) -> bool:
        """Write the corpus as CoNLL-U. Returns False if the destination holds that very parse already."""
        model = _hash(repr([_VERSION, *map(digest, files_below(pipelines.load(self.pipeline).path))]))
        folder = self.scratch / _hash(f"{destination.resolve()}\n{model}")
        guard.check([parse_target(destination)])
        with locked(folder.with_suffix(".lock"), f"parsing into {destination}"):
            chunks: list[Path] = []
            for paragraphs in _chunks(_paragraphs(reading)):
                if not chunks:
                    pipelines.check_language(paragraphs, pipelines.load(self.pipeline))
                chunks.append(_put(paragraphs, folder))
            if not chunks:
                raise EmbedlabError(f"{reading.sources[0]} is empty: there is nothing to parse.")
            header = f"# parser = {self.check()} (model-labelled)\n"
            header += f"# input = {_hash(' '.join([model, *(chunk.name for chunk in chunks)]))}\n"
            is_new = not _starts_with(destination, header)
            if is_new:
                _parse_chunks(chunks, self.pipeline, self.workers)
                with writing(destination) as file, progress.bar("writing") as update:
                    file.write(header.encode())
                    for done, chunk in enumerate(chunks):
                        file.write(gzip.decompress(_parsed(chunk).read_bytes()))
                        update(done / len(chunks), "")
            _remove_chunks(folder)
        return is_new


def parse_target(path: Path) -> guard.Target:
    """The path as a target for the guard.

    Unlike other exports, a parse replaces only a parse, since a treebank has the same suffix.
    """
    is_foreign = path.is_file() and path.stat().st_size and not _starts_with(path, "# parser = ")
    return guard.Target(path, "export", named=True, ours=not is_foreign)


def _remove_chunks(folder: Path) -> None:
    partials.clear(folder)
    for path in list(folder.iterdir()):
        if re.fullmatch(r"[0-9a-f]{24}\.(json|conllu)\.gz", path.name):
            path.unlink()
    with suppress(OSError):  # something else is in it
        folder.rmdir()


def _paragraphs(reading: Reading) -> Iterator[Paragraph]:
    for source, on_read in reading.files("reading"):
        if reading.format == "conllu":
            for rows in conllu.read_rows(source, source.lines(on_read)):
                yield [fields[conllu.FORM] for fields in rows.fields]
        else:
            lines = filter(str.strip, _short_lines(reading.blocks(source, on_read)))
            yield from lines if reading.is_raw else map(str.split, lines)


def _short_lines(blocks: Iterable[str]) -> Iterator[str]:
    """The lines of the text. A long one is cut after a full stop, or else at a space."""
    rest = ""
    for block in blocks:
        for index, line in enumerate((rest + block).split("\n")):
            if index:
                yield rest
            start = 0
            while len(line) - start > _LONGEST:
                stops = (pattern.match(line, start, start + _LONGEST) for pattern in _BREAKS)
                stop = next((match.end() for match in stops if match), start + _LONGEST)
                yield line[start:stop]
                start = stop
            rest = line[start:]
    yield rest


def _chunks(paragraphs: Iterable[Paragraph]) -> Iterator[list[Paragraph]]:
    chunk, size = [], 0
    for paragraph in paragraphs:
        chunk.append(paragraph)
        size += len(paragraph) if isinstance(paragraph, str) else sum(len(word) + 1 for word in paragraph)
        if size >= _CHUNK:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _put(chunk: list[Paragraph], folder: Path) -> Path:
    """Save a chunk in the folder, unless it or its parse is there, and return its path."""
    text = json.dumps(chunk, ensure_ascii=False)
    path = folder / f"{_hash(text)}.json.gz"
    if not (_is_whole(_parsed(path)) or _is_whole(path)):
        _parsed(path).unlink(missing_ok=True)
        with writing(path, durable=False) as file:
            file.write(text.encode())
    return path


def _parse_chunks(chunks: list[Path], pipeline: str, workers: int) -> None:
    from joblib import Parallel, delayed
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    chunks = list(dict.fromkeys(chunks))
    left = [chunk for chunk in chunks if not _parsed(chunk).exists()]
    if len(left) < len(chunks):
        progress.note(
            f"Carrying on: {len(chunks) - len(left):,} of {len(chunks):,} chunks are parsed already."
        )
    # A worker takes as long to start as a chunk takes to parse.
    pool = Parallel(max(1, min(workers, len(left) // 2)), return_as="generator_unordered", batch_size=1)
    jobs = (delayed(_parse_chunk)(chunk.absolute(), pipeline, os.getpid()) for chunk in left)
    try:
        with progress.bar("parsing") as update:
            for done, _ in enumerate(pool(jobs), 1):
                update(done / len(left), "")
    except TerminatedWorkerError as error:
        raise EmbedlabError(
            "A parsing process was killed, perhaps for its memory: rerun with fewer threads."
        ) from error


def _parse_chunk(chunk: Path, pipeline: str, parent: int) -> None:
    end_with_parent(parent)
    paragraphs = json.loads(gzip.decompress(chunk.read_bytes()))
    parsed = pipelines.parse(paragraphs, pipelines.load(pipeline))
    text = "".join(pipelines.to_conllu(sentence) for sentences in parsed for sentence in sentences)
    with writing(_parsed(chunk), durable=False) as file:
        file.write(text.encode())
    chunk.unlink(missing_ok=True)


def _parsed(chunk: Path) -> Path:
    return chunk.with_name(chunk.name.replace(".json", ".conllu"))


def _is_whole(path: Path) -> bool:
    """Whether a chunk's file can be read to its end.

    A machine that loses its power may leave a file cut short, even one that was renamed into place.
    """
    with suppress(EmbedlabError):
        return path.exists() and any([*InputFile(path).blocks()])
    return False


def _starts_with(path: Path, header: str) -> bool:
    with suppress(EmbedlabError):
        return InputFile(path).start().startswith(header)
    return False


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:24]
