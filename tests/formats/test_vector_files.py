import contextlib
import csv
import gzip
import hashlib
import io
import itertools
import pickle
import tracemalloc
import unicodedata
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import assume, example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from embedlab import Embedding, EmbedlabError, Workbench
from embedlab.experiment.outside import FromFile
from embedlab.experiment.workspace import Workspace
from embedlab.formats import source as source_module
from embedlab.formats.source import InputFile
from embedlab.formats.vectors.read import VectorFile
from embedlab.results.result import Result
from embedlab.store.entries import Store
from embedlab.store.vectors import open_embedding
from embedlab.system import digests
from tests.conftest import CASES, call

WORDS = ["river", "stream", "hill", "café"]
VALUES = np.array([[1, 0, 0], [0.8, 0.6, 0], [0, 1, 0], [0, 0.6, -0.8]], np.float32)

KEYS = st.text("abé語\xa0\x85\u2028#1.-", min_size=1, max_size=5)
FLOATS = st.floats(-(2.0**49), 2.0**49, width=32)


@st.composite
def embeddings(draw):
    words = draw(st.lists(KEYS, min_size=1, max_size=6, unique=True))
    vectors = draw(arrays(np.float32, (len(words), draw(st.integers(1, 9))), elements=FLOATS))
    assume(not vectors.tobytes().isascii() or 0 in vectors)  # such a binary file would be refused as bad text
    return Embedding(words, vectors)


def read(source):
    file = VectorFile(source if isinstance(source, InputFile) else InputFile(CASES / "vectors" / source))
    words, vectors = zip(*file.batches(), strict=True)
    return sum(words, []), np.concatenate(vectors), file.warnings  # noqa: RUF017


@pytest.mark.parametrize(
    ("name", "words", "warning"),
    [
        *((name, WORDS, None) for name in "header.vec no-header.txt bom-crlf.vec tabs.tsv".split()),
        *((name, WORDS, None) for name in "header.vec.gz one-member.zip text-named-bin.bin".split()),
        *((name, WORDS, None) for name in "newlines.bin no-newlines.bin".split()),
        (
            "spaces-in-keys.txt",
            [". . .", "stream", "route 66", "café"],
            "line 3: 'route 66' is taken for a key",
        ),
        ("odd-space-keys.vec", ["river", "\xa0", "\x85", "a\u2028b"], None),
        ("missing-value-words.vec", ["nan", "null", '"', "#"], None),
        ("cut-utf8.bin", [*WORDS[:3], "caf\ufffd"], "row 4: 'caf\ufffd' is a key that is not whole utf-8"),
    ],
)
def test_each_kind_of_file_gives_its_words_and_survives_an_export(tmp_path, name, words, warning):
    found, vectors, warnings = read(name)
    assert found == words
    np.testing.assert_array_equal(vectors, VALUES)
    assert [text[: len(warning)] for text in warnings] == ([warning] if warning else [])
    for suffix in [".safetensors"] if "spaces" in name else [".safetensors", ".vec", ".bin"]:
        Embedding(found, vectors).save(tmp_path / f"out{suffix}")
        assert read(InputFile(tmp_path / f"out{suffix}"))[0] == words


def binary(keys, values, line_end):
    rows = (key.encode() + b" " + row.tobytes() + line_end for key, row in zip(keys, values, strict=True))
    return b"%d %d\n" % values.shape + b"".join(rows)


@pytest.mark.parametrize("line_end", [b"", b"\n", b"\r\n"])
def test_binary_rows_are_read_in_step_or_refused(source, line_end):
    assert read(source(binary(WORDS, VALUES, line_end)))[0] == WORDS
    for seed, key in itertools.product(range(5), ["new york", "new car", "a b"]):
        values = np.random.default_rng(seed).normal(size=(6, 50)).astype("<f4")
        with pytest.raises(EmbedlabError, match=r"row [34]: "):
            read(source(binary(["café", "naïve", key, *"abc"], values, line_end)))
    with pytest.raises(EmbedlabError, match="row 1: a value is"):
        read(source(binary(list("abcdef"), values.astype(">f4"), line_end)))


@pytest.mark.parametrize("row", ["w{} 0.1, 0.2, 0.3", "{} the .1 .2", "w{} DT .1 .2"])
def test_extra_columns_do_not_pass_for_keys_in_silence(source, row):
    (warning,) = read(source("\n".join(map(row.format, range(5)))))[2]
    assert "may be several columns" in warning


def test_a_repeated_key_keeps_its_first_row():
    words, vectors, (warning,) = read("duplicate.vec")
    assert len(words) == 3 and vectors[words.index("river")].tolist() == [1, 0, 0]
    assert "'river' is a repeated key" in warning


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("too-few-rows.vec", "promises 5 rows, but the file has 4"),
        ("too-many-rows.vec", "promises 3 rows, but the file has 4"),
        ("short-row.vec", "line 4: 1 value, 3 expected"),
        ("not-finite.vec", "line 3: a value is NaN"),
        ("huge-header.bin", "line 1: the header promises 9,000,000,000 rows"),
        ("error-page.vec", "not a vector file"),
    ],
)
def test_a_faulty_case_is_refused(name, message):
    with pytest.raises(EmbedlabError, match=f"{name}.*{message}"):
        read(name)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"0.5 1 0\n-1 0 0.25\n", "line 1: the rows are numbers alone"),
        (b"0 3\n", "holds no vectors"),
        (b"1 70000\na 1\n", "1 to 65,536 values"),
        (b"2 2\na 1 2 3\nb 4 5 6\n", "line 2: this row and most others have too many values"),
        (b"2 2\r\n\r\na 1 2\r\nb 0,5 1\r\n", "line 4: '0,5' is not a number"),
        ("2 2\né 0,5 0,25\nè 0,5 0,75\n".encode("cp1252"), "line 2: '0,5' is not a number"),
        (b"a 1 2\nb 1e39 0\n", "line 2: a value is NaN, infinite, or beyond"),
        (b"a 1 2\nb 1 2\nc 1e 0\n", "line 3: '1e' is not a number"),
        (b"a 1\n" + b"b" * 20_000 + b" 1\n", "line 2: the key is over 10,000 bytes"),
        (b"a 1\n" + b"b" * 6_000_000, "line 2: the line is over"),
        ("a 1\ncafé 2\n".encode("cp1252"), "line 2: the key is not utf-8 text.*my.key=cp1252"),
        (b"2 2\na " + bytes(8) + b"b " + bytes(7), "row 2: the file ends inside this row"),
        (pickle.dumps({}), "is a pickle"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_an_error_names_the_place_and_the_cause(source, content, message):
    with pytest.raises(EmbedlabError, match=message):
        read(source(content, encoding_key="my.key"))


def test_a_safetensors_header_of_any_length_is_no_pickle(tmp_path):
    for length in range(0, 1100, 8):
        Embedding(WORDS, VALUES, {"note": "x" * length}).save(path := tmp_path / f"{length}.safetensors")
        assert read(InputFile(path))[0] == WORDS


@given(embeddings(), st.sampled_from([".vec", ".bin", ".safetensors"]))
@example(
    embedding=Embedding(["1", "a"], np.frombuffer(b"JJSW JSWabcA 1 2", "<f4").reshape(2, 2)), suffix=".bin"
)
def test_what_is_written_reads_back_exactly(tmp_path, embedding, suffix):
    embedding.save(tmp_path / f"out{suffix}")
    words, vectors, warnings = read(InputFile(tmp_path / f"out{suffix}"))
    assert (words, vectors.tobytes(), warnings) == (embedding.words, embedding.vectors.tobytes(), [])


@given(
    number=st.sampled_from(["{!r}", "{:.4f}", "{:+.18e}", "{:G}"]),
    gap=st.sampled_from([" ", "\t", "  "]),
    end=st.sampled_from(["\n", " \n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]),
    form=st.sampled_from(["NFC", "NFD"]),
    header=st.booleans(),
    pack=st.sampled_from([bytes, gzip.compress]),
    block=st.sampled_from([200, 333, 1 << 20]),
)
def test_text_reads_the_same_however_it_was_saved(
    source, number, gap, end, encoding, form, header, pack, block
):
    random = np.random.default_rng(block)
    values = random.normal(size=(30, 3)) * 10.0 ** random.integers(-9, 9, (30, 3))
    rows = [[f"é{index}", *map(number.format, row)] for index, row in enumerate(values.tolist())]
    text = end.join(map(gap.join, [["30", "3"]] * header + rows))
    text = text if encoding == "cp1252" else unicodedata.normalize(form, text)
    with mock.patch.object(source_module, "_BLOCK", block):
        named = {"encoding": encoding} if encoding == "cp1252" else {}
        words, vectors, _ = read(source(pack(text.encode(encoding)), **named))
    assert words == [row[0] for row in rows]
    np.testing.assert_array_equal(vectors, np.float32([[float(x) for x in row[1:]] for row in rows]))


@pytest.mark.parametrize("binary", [False, True])
def test_gensims_files_read_as_in_gensim_across_blocks(tmp_path, binary):
    keyed = KeyedVectors(300)
    keyed.add_vectors([f"w{row}" for row in range(2000)], np.random.default_rng(0).normal(size=(2000, 300)))
    keyed.save_word2vec_format(tmp_path / "v", binary=binary)
    words, vectors, _ = read(InputFile(tmp_path / "v"))
    assert words == keyed.index_to_key
    np.testing.assert_array_equal(vectors, keyed.vectors)


@given(
    st.sampled_from([".vec", ".bin", ".safetensors"]),
    st.integers(0, 999),
    st.binary(max_size=4),
    st.integers(0, 99),
)
def test_a_damaged_file_gives_our_error_or_finite_rows(tmp_path, source, suffix, place, junk, lost):
    Embedding(WORDS, VALUES).save(tmp_path / f"out{suffix}")
    content = (tmp_path / f"out{suffix}").read_bytes()
    place %= len(content)
    with contextlib.suppress(EmbedlabError):
        words, vectors, _ = read(source(content[:place] + junk + content[place + lost // 8 :]))
        assert len(set(words)) == len(vectors) and np.isfinite(vectors).all()


def test_a_file_is_parsed_and_hashed_once_and_never_held_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "_CLOCK_TICK_NS", -(10**10))
    path, workspace = tmp_path / "v.bin", Workspace(Store(tmp_path / "store"), Path())
    Embedding([f"w{row}" for row in range(2000)], np.ones((2000, 5000))).save(path)
    tracemalloc.start()
    first = FromFile(str(path)).entry(workspace)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert first.built and peak < path.stat().st_size / 2

    digests._digests.clear()  # as in a new process
    with mock.patch("hashlib.file_digest", wraps=hashlib.file_digest) as hashed:
        again = FromFile(str(path)).entry(workspace)
    assert {Path(call.args[0].name).suffix for call in hashed.call_args_list} == {".json"}  # the small files
    assert not again.built and open_embedding(again)["w1999"].sum() == 5000

    Embedding([f"w{row}" for row in range(2000)], np.zeros((2000, 5000))).save(path)
    assert open_embedding(FromFile(str(path)).entry(workspace))["w1999"].sum() == 0


@given(embeddings(), st.sampled_from(",;\t"), st.booleans())
def test_a_spreadsheet_of_vectors_reads_back(source, embedding, separator, header):
    assume(embedding.dim > 1)
    rows = [["word", *range(embedding.dim)]] * header
    rows += [
        [f"x,{word}", *vector]
        for word, vector in zip(embedding.words, embedding.vectors.tolist(), strict=True)
    ]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    words, vectors, _ = read(source(text.getvalue()))
    assert words == [f"x,{word}" for word in embedding.words]
    np.testing.assert_array_equal(vectors, embedding.vectors)


def test_a_spreadsheet_may_end_its_rows_in_a_separator_but_needs_its_words(source):
    assert read(source('"a" 1 2\n"b c" 3 4\n'))[0] == ["a", "b c"]  # as R writes them
    assert read(source("a,1,2,\nb,3,4,\n"))[1].tolist() == [[1, 2], [3, 4]]
    with pytest.raises(EmbedlabError, match="the rows are numbers alone"):
        read(source("x,y,z\n0.5,1,2\n1.5,3,4\n"))


@pytest.mark.slow
def test_gensims_pickles_open_only_when_allowed(tmp_path):
    bench, path = Workbench(store=tmp_path / "store"), tmp_path / "a.kv"
    Embedding(WORDS, VALUES).to_gensim().save(str(path), separately=["vectors"])
    assert bench.load(path, allow_pickle=True).words == WORDS
    np.save(tmp_path / "a.kv.vectors.npy", 2 * VALUES)
    np.testing.assert_array_equal(bench.load(path, allow_pickle=True).vectors, 2 * VALUES)
    with mock.patch("pickle.load") as load, pytest.raises(EmbedlabError, match="allow_pickle=true"):
        bench.load(path)
    load.assert_not_called()
    path.write_bytes(pickle.dumps({"a": 1}))
    with pytest.raises(EmbedlabError, match="does not give gensim's KeyedVectors"):
        bench.load(path, allow_pickle=True)


@pytest.mark.slow
def test_a_member_of_an_archive_is_named_like_a_file_in_a_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("1d.txt", "a 1\n")
        archive.writestr("2d.txt", "a 1 2\n")
    bench = Workbench(store=tmp_path / "store")
    assert [bench.load(tmp_path / f"glove.zip/{dim}d.txt").dim for dim in (1, 2)] == [1, 2]
    with pytest.raises(EmbedlabError, match=r"holds 2 files: name one of them, as in .*glove\.zip/1d\.txt"):
        bench.load(tmp_path / "glove.zip")


@pytest.mark.slow
def test_files_are_scored_from_the_command_line(tmp_path):
    rows = {"tiger": "1 0", "Cat": "1 0.1", "book": "0 1", "paper": "0.3 1", "king": "1 1", "cabbage": "-1 0"}
    for name in "a é.txt", "b.txt":
        (tmp_path / name).write_text(
            "".join(f"{word} {row}\n" for word, row in [*rows.items(), ("king", "0 0")])
        )
    options = "embedding=file", "embedding.path=a é.txt,b.txt", "logger=none"
    done = call(tmp_path, "evaluate", "-m", *options, "hydra.sweep.dir=runs")
    # WS353 has tiger with itself (10), tiger-cat (7.35), book-paper (7.46) and king-cabbage (0.23).
    result = Result.read(tmp_path / "runs/1/result.json")
    assert (result.score, result.coverage) == pytest.approx((80, 4 / 353))
    assert result.sources == ["b.txt"] and "corpus" not in result.settings
    assert "b.txt, line 7: 'king' is a repeated key" in done.stderr
    assert "b.txt on ws353" in done.stderr and not (tmp_path / "outputs/store/corpus").exists()
    assert (
        "needs labels"
        in call(tmp_path, "evaluate", "embedding=file", "embedding.path=b.txt", "task=pos", status=1).stderr
    )
