"""Opening a text file, however it was compressed and saved. Every reader starts here."""

import bz2
import codecs
import glob
import gzip
import io
import lzma
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any, cast

from embedlab.errors import EmbedlabError, FormatError
from embedlab.files import expand

_BLOCK = 1 << 20  # characters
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

    def blocks(self, on_read: Callable[[int], None] = lambda position: None) -> Iterator[str]:
        """The text in NFC with \\n line ends, cut after white space, so that any line fits in memory.

        `on_read` gets the number of bytes of the file that are behind us.
        """
        line, rest = 1, ""
        with self._open() as (raw, text):
            while block := text.read(_BLOCK):
                block = rest + block
                cut = max(block.rfind("\n"), block.rfind(" "), block.rfind("\t")) + 1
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
        number, rest = 1, ""
        for block in self.blocks(on_read):
            *whole, rest = (rest + block).split("\n")
            yield from enumerate(whole, number)
            number += len(whole)
        if rest:
            yield number, rest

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

    def first_lines(self) -> list[str]:
        """Enough of them, comments and empty ones aside, to tell a format by."""
        lines = "".join(islice(self.blocks(), 2)).split("\n", 200)[:200]
        return [line for line in lines if line.strip() and not line.startswith("#")]

    def _clean(self, block: str, line: int) -> str:
        if ("\0" in block or _has_surrogate(block)) and (bad := _UNDECODED.search(block)):
            cause, guess = f"this is not {self.encoding} text", "cp1252"
            if bad[0] == "\0":
                cause, guess = f"{cause}, since it holds a NUL byte", "utf-16-le"
            if self.encoding_key:
                cause += f"; if it is in another encoding, name that, as in {self.encoding_key}={guess}"
            raise FormatError(self, line + block.count("\n", 0, bad.start()), cause)
        # Files that were joined with `cat` have byte-order marks in the middle too.
        lines = block.replace("\ufeff", "").split("\n")
        # Line by line, since a line that is normal already, as nearly all are, costs next to nothing.
        return "\n".join(unicodedata.normalize("NFC", line) for line in lines)

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], io.TextIOWrapper]]:
        try:
            with ExitStack() as stack:
                raw = stack.enter_context(self.path.open("rb"))
                stream = stack.enter_context(self._decompress(raw))
                start = stream.peek(4)
                encoding = next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)
                yield raw, io.TextIOWrapper(stream, encoding or self.encoding, errors="surrogateescape")
        except (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
            raise EmbedlabError(f"{self} cannot be read: {cause}.") from error

    def _decompress(self, raw: io.BufferedReader) -> Any:
        start = raw.peek(10)
        for magic, decompress in _DECOMPRESSORS.items():
            if re.match(magic, start):
                return decompress(raw)
        if not start.startswith(b"PK\x03\x04"):
            return raw
        archive = zipfile.ZipFile(raw)
        names = [name for name in archive.namelist() if not name.endswith("/") and not _hidden(Path(name))]
        if self.member is None and len(names) != 1:
            raise EmbedlabError(f"{self} holds {len(names)} files, not one: unpack it first.")
        if self.member is not None and self.member not in names:
            raise EmbedlabError(f"{self.path} has no member {self.member}.")
        try:
            return archive.open(self.member or names[0])
        except RuntimeError as error:  # a password, or a compression that Python lacks
            raise EmbedlabError(f"{self} cannot be read ({error}): unpack it first.") from error


def find_files(pattern: str | Path) -> list[Path]:
    """The file itself, all the files below a folder, or the matches of a glob, in name order."""
    path = expand(pattern)
    matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not matches:
        raise EmbedlabError(f"{path} does not exist.")
    found: list[Path] = []
    for match in matches:
        if match.is_dir():
            found += sorted(p for p in match.rglob("*") if not (p.is_dir() or _hidden(p.relative_to(match))))
        else:
            found.append(match)
    if not found:
        raise EmbedlabError(f"{path} holds no files.")
    return [require_file(file) for file in dict.fromkeys(found)]


def require_file(path: Path) -> Path:
    """Inputs are hashed and then read, so a pipe, which can be read only once, will not do."""
    if not path.is_file():
        raise EmbedlabError(f"{path} is not a regular file." if path.exists() else f"{path} does not exist.")
    return path


def _has_surrogate(text: str) -> bool:
    """Bytes that could not be decoded stand as surrogates. This finds one far sooner than a search does."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


def _hidden(relative: Path) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in relative.parts)
