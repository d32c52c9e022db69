"""Opening a text file, however it was compressed and saved. Every reader starts here."""

import codecs
import io
import os
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, cast

import filetype
from charset_normalizer.utils import identify_sig_or_bom
from xopen import xopen

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats import parquet
from embedlab.system.files import identity

OnRead = Callable[[int], None]
"""A function that is told how many bytes of a file have been read."""

MAX_ROW = 100_000  # characters in a line of words and tags
MAX_RECORD = 100_000_000  # characters in a JSON or CSV record, which may hold a whole book

_BLOCK = 1 << 20  # characters
_START = 1 << 16  # characters
_NOT_TEXT = {
    **dict.fromkeys(["xlsx", "xlsm", "xls"], "an Excel workbook: save the sheet as CSV UTF-8"),
    **dict.fromkeys(["ods", "numbers"], "a spreadsheet: save the sheet as CSV in UTF-8"),
    **dict.fromkeys(["docx", "doc"], "a Word document: save it as plain text in UTF-8"),
    **dict.fromkeys(["odt", "pages", "epub", "pptx"], "a document: save it as plain text in UTF-8"),
    **{kind: f"a {kind} archive: unpack it first" for kind in ("tar", "7z", "rar")},
    "sqlite": "a database: save the table as CSV",
    "pdf": "a PDF: give its text",
}

# No text holds a NUL, so it can mark the place of bytes that were not decoded.
codecs.register_error("embedlab.nul", lambda error: ("\0", cast(UnicodeDecodeError, error).end))


def ignore_progress(position: int) -> None:
    """The `OnRead` of a caller that shows no progress."""


@dataclass(frozen=True)
class InputFile:
    """A text file, or one member of a zip archive."""

    path: Path
    member: str | None = None
    encoding: str = "utf-8"
    encoding_key: str | None = None  # the setting, if there is one, that an error tells the user to change
    normalised: bool = True  # whether its text comes in NFC, and without byte-order marks inside it

    def __str__(self) -> str:
        return f"{self.path} ({self.member})" if self.member else str(self.path)

    @property
    def name(self) -> Path:
        return self.path / (self.member or "")

    @property
    def place(self) -> tuple[object, str | None]:
        """A key that is equal for two sources that are one file, however they were named."""
        return identity(self.path), self.member

    @property
    def is_about_the_data(self) -> bool:
        """Whether the file is named like a README or a licence."""
        return bool(re.match(r"(?i)(readme|licen[cs]e|copying|citation|changelog)\b", self.name.name))

    def has_suffix(self, *suffixes: str) -> bool:
        """Whether the name has one of the suffixes, in any case, and perhaps before another such as .gz."""
        return any(suffix.lower() in suffixes for suffix in self.name.suffixes)

    def blocks(self, on_read: OnRead = ignore_progress) -> Iterator[str]:
        """The text in NFC with \\n line ends, cut after white space, so that any line fits in memory."""
        line, rest = 1, ""
        with self._open() as (raw, text):
            while block := text.read(_BLOCK):
                block = rest + block
                cut = max(map(block.rfind, "\n \t")) + 1 or max(map(block.rfind, "\u3000。")) + 1
                block, rest = block[:cut], block[cut:]
                yield self._clean(block, line)
                line += block.count("\n")
                if len(rest) > _BLOCK:
                    self._clean(rest, line)
                    raise FormatError(self, line, f"over {_BLOCK:,} characters pass without a space")
                on_read(raw.tell())
        yield self._clean(rest, line)

    def lines(
        self, on_read: OnRead = ignore_progress, longest: int = MAX_RECORD
    ) -> Iterator[tuple[int, str]]:
        """The lines without their ends, each after its number from 1."""
        number, size = 1, 0
        begun: list[str] = []
        for block in self.blocks(on_read):
            *whole, rest = block.split("\n")
            if whole:
                whole[0] = "".join([*begun, whole[0]])
                begun, size = [], 0
            begun.append(rest)
            size += len(rest)
            sizes = [*map(len, whole), size]
            if max(sizes) > longest:
                line = number + sizes.index(max(sizes))
                raise FormatError(self, line, f"the line is over {longest:,} characters long, the limit")
            yield from enumerate(whole, number)
            number += len(whole)
        if size:
            yield number, "".join(begun)

    def ascii_blocks(self, on_read: OnRead = ignore_progress) -> tuple[Iterator[bytes], str]:
        """The file's bytes, text or not, and an encoding for them in which ASCII stands for itself.

        UTF-16 and the like become UTF-8. Anything else is as it was saved, less a byte-order mark.
        """
        with self._open() as (_, text):
            encoding = text.encoding
        if " \n".encode(encoding).removeprefix(codecs.BOM_UTF8) != b" \n":
            return (block.encode() for block in self.blocks(on_read) if block), "utf-8"

        def read() -> Iterator[bytes]:
            with self._open() as (raw, text):
                stream = cast(IO[bytes], text.buffer)
                yield stream.read(_BLOCK).removeprefix(codecs.BOM_UTF8)
                while block := stream.read(_BLOCK):
                    yield block
                    on_read(raw.tell())

        return read(), "utf-8" if codecs.lookup(encoding).name.startswith("utf-8") else encoding

    def start(self) -> str:
        """The beginning of the text, which is enough to tell a format by."""
        with self._open() as (_, text):
            return self._clean(text.read(_START), 1)

    def first_lines(self) -> list[str]:
        """Up to 200 lines of the `start`, without comments and empty lines."""
        lines = self.start().split("\n")
        return [line for line in lines if line.strip() and not line.startswith("#")][:200]

    def _clean(self, block: str, line: int) -> str:
        """The block in NFC. Raises an error if it was not decoded. `line` is the number of its first line."""
        if (bad := block.find("\0")) >= 0:
            cause = f"this is not {self.encoding} text, since a byte is NUL or cannot be decoded"
            if key := self.encoding_key:
                cause += f"; if it is in another encoding, name that, as in {key}=cp1252 or {key}=utf-16-le"
            raise FormatError(self, line + block.count("\n", 0, bad), cause)
        if block.isascii() or not self.normalised:
            return block
        # Files that were joined with `cat` have byte-order marks in the middle too.
        lines = block.replace("\ufeff", "").split("\n")
        # Line by line, since a line that is normal already, as nearly all are, costs next to nothing.
        return "\n".join(unicodedata.normalize("NFC", line) for line in lines)

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], io.TextIOWrapper]]:
        """Open the file as raw bytes, whose position tells the progress, and as text."""
        try:
            with ExitStack() as stack:
                # By its descriptor, so that xopen sees no name and goes by the content.
                descriptor = stack.enter_context(self.path.open("rb", buffering=0)).fileno()
                file = raw = stack.enter_context(os.fdopen(descriptor, "rb", closefd=False))
                if _kind(self.path, file.peek()) == "zip":
                    raw, file = self._member()
                    stack.enter_context(file)
                stream: Any = stack.enter_context(xopen(file, "rb", threads=0))
                head = stream.peek(512)
                encoding = identify_sig_or_bom(head)[0] or self.encoding
                if head.startswith(parquet.MAGIC) and b"\0" in head:
                    stream = parquet.as_json_lines(stream, self)
                    encoding = "utf-8"
                elif (kind := _kind(self.name, head)) in _NOT_TEXT:
                    raise EmbedlabError(f"{self} is {_NOT_TEXT[kind]}.")
                yield raw, io.TextIOWrapper(stream, encoding, "embedlab.nul")
        except (EmbedlabError, MemoryError):
            raise
        except Exception as error:  # each library that xopen may choose has an error class of its own
            cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
            raise EmbedlabError(f"{self} cannot be read: {cause}.") from error

    def _member(self) -> tuple[Any, Any]:
        """The open zip archive, and the stream of this source's member."""
        try:
            archive, names = _archive(self.path)
            if self.member is None and len(names) != 1:
                raise EmbedlabError(
                    f"{self} holds {len(names)} files, not one: name one, or unpack it first."
                )
            if self.member is not None and self.member not in names:
                raise EmbedlabError(f"{self.path} has no member {self.member}.")
            file: Any = archive.open(self.member or next(iter(names)))
            file.name = ""
            return archive.fp, file
        except (RuntimeError, ValueError) as error:  # a password, or a compression that Python lacks
            raise EmbedlabError(f"{self} cannot be read ({error}): unpack it first.") from error


def check_size(sources: Iterable[InputFile], what: str, *, lines: int, characters: int) -> None:
    """Raise an error if the files are too large to hold in memory.

    Counting takes a small part of the time that parsing would.
    """
    line_count = size = 0
    for source in sources:
        for block in source.blocks():
            line_count += block.count("\n")
            size += len(block)
            if line_count > lines or size > characters:
                over = f"{lines:,} lines" if line_count > lines else f"{characters:,} characters"
                raise EmbedlabError(f"{source} takes {what} over the limit of {over}: give a part of it.")


def described(sources: Sequence[InputFile]) -> str:
    """A name for some files in a message."""
    return f"{sources[0]} and the files beside it" if len(sources) > 1 else "".join(map(str, sources))


def zip_members(path: Path) -> list[str] | None:
    """The names of an archive's visible files, in order. None for any other file, a damaged archive too."""
    with suppress(OSError, zipfile.BadZipFile, NotImplementedError, ValueError), path.open("rb") as file:
        if _kind(path, file.peek()) == "zip":
            return list(_archive(path)[1])
    return None


def _kind(name: Path, head: bytes) -> str:
    """The usual suffix of a file that is no text, or else an empty string.

    Office files are zip archives, which only their names tell apart.
    """
    kind = filetype.guess_extension(head[:8192]) if head else ""
    suffix = name.suffix[1:].lower()
    if kind != "pdf" and (b"\0" not in head or identify_sig_or_bom(head)[0]):
        return ""
    return suffix if kind in (None, "zip") and suffix in _NOT_TEXT else kind or ""


def _archive(path: Path) -> tuple[zipfile.ZipFile, dict[str, None]]:
    stat = path.stat()
    return _open_archive(path.resolve(), (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


@lru_cache(1)
def _open_archive(path: Path, state: object) -> tuple[zipfile.ZipFile, dict[str, None]]:
    """A zip archive and the names of its visible members.

    It is kept open, since listing the members anew for each of them would take quadratic time.
    """
    archive = zipfile.ZipFile(path)
    names = (name for name in archive.namelist() if not name.endswith("/") and not is_hidden(Path(name)))
    return archive, dict.fromkeys(sorted(names))


def is_hidden(relative: Path) -> bool:
    """Whether a part of the path is hidden, or is a file that macOS or Windows leaves behind."""
    left_by_systems = "__MACOSX", "Thumbs.db", "desktop.ini"
    return any(part.startswith(".") or part in left_by_systems for part in relative.parts)
