"""Opening a text file, however it was compressed and saved. Every reader starts here."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, cast

from embedlab import progress
from embedlab.errors import EmbedlabError, FormatError

_BLOCK = 1 << 20  # characters
_START = 1 << 16  # characters
_ZIP = b"PK\x03\x04"
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_MARKS = {  # UTF-32 first: its little-endian mark begins with that of UTF-16
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_UNDECODED = re.compile("[\x00\udc80-\udcff]")


@dataclass(frozen=True)
class Source:
    """A text file, or one member of a zip archive."""

    path: Path
    member: str | None = None
    encoding: str = "utf-8"
    encoding_key: str | None = None  # the setting, if there is one, that an error tells the user to change

    def __str__(self) -> str:
        return f"{self.path} ({self.member})" if self.member else str(self.path)

    @property
    def name(self) -> Path:
        return self.path / (self.member or "")

    @property
    def is_about_the_data(self) -> bool:
        return bool(re.match(r"(?i)(readme|licen[cs]e|copying|citation|changelog)\b", self.name.name))

    def blocks(self, on_read: Callable[[int], None] = lambda position: None) -> Iterator[str]:
        """The text in NFC with \\n line ends, cut after white space, so that any line fits in memory.

        `on_read` gets the number of bytes of the file that are behind us.
        """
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

    def lines(self, on_read: Callable[[int], None] = lambda position: None) -> Iterator[tuple[int, str]]:
        """Lines without their ends, numbered from 1."""
        number = 1
        begun: list[str] = []
        for block in self.blocks(on_read):
            *whole, rest = block.split("\n")
            if whole:
                whole[0], begun = "".join([*begun, whole[0]]), []
            begun.append(rest)
            yield from enumerate(whole, number)
            number += len(whole)
        if any(begun):
            yield number, "".join(begun)

    def ascii_blocks(self, on_read: Callable[[int], None]) -> tuple[Iterator[bytes], str]:
        """The bytes, text or not, and an encoding for them in which ASCII stands for itself.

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

        return read(), "utf-8" if codecs.lookup(encoding).name == "utf-8-sig" else encoding

    def start(self) -> str:
        """Enough of the text to tell a format by."""
        with self._open() as (_, text):
            return self._clean(text.read(_START), 1)

    def first_lines(self) -> list[str]:
        """Some of those in `start`, comments and empty ones aside."""
        lines = self.start().split("\n")
        return [line for line in lines if line.strip() and not line.startswith("#")][:200]

    def _clean(self, block: str, line: int) -> str:
        if ("\0" in block or _has_surrogate(block)) and (bad := _UNDECODED.search(block)):
            cause, guess = f"this is not {self.encoding} text", "cp1252"
            if bad[0] == "\0":
                cause, guess = f"{cause}, since it holds a NUL byte", "utf-16-le"
            if self.encoding_key:
                cause += f"; if it is in another encoding, name that, as in {self.encoding_key}={guess}"
            raise FormatError(self, line + block.count("\n", 0, bad.start()), cause)
        if codecs.lookup(self.encoding).name == "iso8859-1" and re.search("[\x80\x91-\x94\x9c]", block):
            progress.warn(
                f"{self} has bytes that are quotes or letters in cp1252, but nothing in {self.encoding}."
            )
        # Files that were joined with `cat` have byte-order marks in the middle too.
        lines = block.replace("\ufeff", "").split("\n")
        # Line by line, since a line that is normal already, as nearly all are, costs next to nothing.
        return "\n".join(unicodedata.normalize("NFC", line) for line in lines)

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], io.TextIOWrapper]]:
        """The file, whose position tells the progress, and its text."""
        try:
            with ExitStack() as stack:
                stream: Any = stack.enter_context(self.path.open("rb"))
                raw = stream
                if stream.peek(4).startswith(_ZIP):
                    raw, stream = self._member()
                    stack.enter_context(stream)
                for magic, decompress in _DECOMPRESSORS.items():
                    if re.match(magic, stream.peek(10)):
                        stream = stack.enter_context(decompress(stream))
                start = stream.peek(512)
                if start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]:
                    raise EmbedlabError(f"{self} is a tar archive: unpack it first.")
                if start.startswith(b"%PDF-"):
                    raise EmbedlabError(f"{self} is a PDF: give its text.")
                encoding = next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)
                yield raw, io.TextIOWrapper(stream, encoding or self.encoding, errors="surrogateescape")
        except (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
            raise EmbedlabError(f"{self} cannot be read: {cause}.") from error

    def _member(self) -> tuple[Any, IO[bytes]]:
        try:
            archive, names = _archive(self.path)
            if self.member is None and len(names) != 1:
                raise EmbedlabError(
                    f"{self} holds {len(names)} files, not one: name one, or unpack it first."
                )
            if self.member is not None and self.member not in names:
                raise EmbedlabError(f"{self.path} has no member {self.member}.")
            return archive.fp, archive.open(self.member or next(iter(names)))
        except (RuntimeError, ValueError) as error:  # a password, or a compression that Python lacks
            raise EmbedlabError(f"{self} cannot be read ({error}): unpack it first.") from error


def zip_members(path: Path) -> list[str] | None:
    """The names of an archive's visible files, in order. None for any other file, a damaged archive too."""
    with suppress(OSError, zipfile.BadZipFile, NotImplementedError, ValueError), path.open("rb") as file:
        if file.read(4) == _ZIP:
            return list(_archive(path)[1])
    return None


def _archive(path: Path) -> tuple[zipfile.ZipFile, dict[str, None]]:
    stat = path.stat()
    return _open_archive(path.resolve(), (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


@lru_cache(1)
def _open_archive(path: Path, state: object) -> tuple[zipfile.ZipFile, dict[str, None]]:
    """Kept open, since reading the list of members anew for each of them would take their number squared."""
    archive = zipfile.ZipFile(path)
    names = (name for name in archive.namelist() if not name.endswith("/") and not is_hidden(Path(name)))
    return archive, dict.fromkeys(sorted(names))


def _has_surrogate(text: str) -> bool:
    """Bytes that could not be decoded stand as surrogates. This finds one far sooner than a search does."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


def is_hidden(relative: Path) -> bool:
    left_by_systems = "__MACOSX", "Thumbs.db", "desktop.ini"
    return any(part.startswith(".") or part in left_by_systems for part in relative.parts)
