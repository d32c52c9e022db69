import bz2
import gzip
import io
import lzma
import os
import unicodedata
import zipfile
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from embedlab import EmbedlabError
from embedlab.formats import source as source_module
from embedlab.formats.paths import find_files
from embedlab.formats.text import read_words
from embedlab.inference.tokeniser import SENTENCE_END

WORDS = st.text('abéß中#<>_"', min_size=1, max_size=6)


def zipped(data, names=("a.txt",)):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, data)
    return buffer.getvalue()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, zipped]


@given(
    sentences=st.lists(st.lists(WORDS, max_size=8), max_size=8),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    space=st.sampled_from([" ", "\t", "  "]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    form=st.sampled_from(["NFC", "NFD"]),
    pack=st.sampled_from([bytes, *PACKERS]),
    block=st.sampled_from([13, 16, 1 << 20]),
)
def test_text_reads_the_same_however_it_was_saved(
    source, sentences, newline, space, encoding, form, pack, block
):
    text = unicodedata.normalize(form, newline.join(map(space.join, sentences)))
    with mock.patch.object(source_module, "_BLOCK", block):
        saved = source(pack(text.encode(encoding)))
        words = [distinct[place] for distinct, order in read_words(saved.blocks()) for place in order]
        lines = {number: line.split() for number, line in saved.lines() if line}
    assert words == [word for sentence in sentences if sentence for word in [*sentence, SENTENCE_END]]
    assert lines == {number: sentence for number, sentence in enumerate(sentences, 1) if sentence}


@pytest.mark.parametrize("pack", PACKERS)
def test_a_cut_archive_is_an_error(source, pack):
    data = pack(" ".join(map(str, range(5000))).encode())
    with pytest.raises(EmbedlabError, match=r"input\.txt cannot be read: it is damaged or cut short"):
        list(source(data[: len(data) // 2]).lines())


def test_a_legacy_encoding_is_refused_at_its_line_until_it_is_named(source):
    data = "one\ntwo\ncafé\n".encode("cp1252")
    with pytest.raises(EmbedlabError, match=r"line 3: this is not utf-8 text.*corpus\.encoding=cp1252"):
        list(source(data, encoding_key="corpus.encoding").lines())
    assert list(source(data, encoding="cp1252").lines())[2] == (3, "café")


def test_utf16_without_a_mark_is_not_misread(source):
    with pytest.raises(EmbedlabError, match="line 1: this is not utf-8 text"):
        list(source("one two".encode("utf-16-le")).lines())


def test_an_archive_of_several_files_is_refused(source):
    with pytest.raises(EmbedlabError, match="holds 2 files"):
        list(source(zipped(b"a", ["a", "b"])).lines())
    assert list(source(zipped(b"a", ["a", "__MACOSX/._a"])).lines()) == [(1, "a")]


def test_a_folder_or_a_glob_gives_its_visible_files_in_order(tmp_path):
    for name in "b.txt", "a/z.txt", ".DS_Store", ".git/config", "c[1].md":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_files(tmp_path) == [tmp_path / name for name in ("a/z.txt", "b.txt", "c[1].md")]
    assert find_files(tmp_path / "**/*.txt") == [tmp_path / "a/z.txt", tmp_path / "b.txt"]
    assert find_files(tmp_path / "c[1].md") == [tmp_path / "c[1].md"]


def test_a_pipe_is_refused_rather_than_half_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(EmbedlabError, match="not a regular file"):
        find_files(tmp_path / "pipe")


@given(st.text(st.sampled_from("ab\n \t\x1c\x01\x85\xa0é\u1680\u2003\u200b\u2028\u3000、😀")))
def test_words_part_where_python_parts_them(text):
    words = [distinct[place] for distinct, order in read_words([text]) for place in order]
    assert words == [
        word for line in text.split("\n") if line.split() for word in [*line.split(), SENTENCE_END]
    ]
