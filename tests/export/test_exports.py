"""Each export, loaded by the library that it is for."""

import gzip
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from embedlab import Embedding, EmbedlabError, Workbench
from embedlab.datasets import sample
from embedlab.export.model_file import tensors_of
from embedlab.export.precision import narrowed
from embedlab.export.word_pieces import as_pieces
from embedlab.formats import tokeniser
from embedlab.inference.pooling import Pooling
from embedlab.matrices import unit_rows
from embedlab.models.ngram_fitting import common_ngrams
from tests.conftest import put

STORIES = sample.paragraphs("news")[:40]
UNSEEN = ["policewomen", "firefighting", "zürich"]


@pytest.fixture(scope="module")
def news():
    """Its rows are the mean of random n-grams' and some noise, as a model with subwords has them."""
    words = list(dict.fromkeys(word.lower() for some, _ in tokeniser.tokenise(STORIES) for word in some[1:]))
    random, ngrams = np.random.default_rng(0), common_ngrams(words, 3, 5)
    ngrams = replace(ngrams, table=random.normal(size=(len(ngrams.names), 64)).astype(np.float32))
    vectors = ngrams.vectors(words) + random.normal(0, 0.1, (len(words), 64))
    return Embedding(words, vectors, {"name": "news"}, ngrams, pooling=Pooling("sif"))


def cosines(one, other):
    return (unit_rows(np.asarray(one, np.float32)) * unit_rows(np.asarray(other, np.float32))).sum(axis=1)


def test_our_own_file_holds_all_and_can_be_mapped(news, tmp_path):
    news.save(path := tmp_path / "a.safetensors")
    loaded = Embedding.load(path, mmap=True)
    np.testing.assert_array_equal(loaded.encode([*STORIES, *UNSEEN]), news.encode([*STORIES, *UNSEEN]))
    np.testing.assert_array_equal(loaded.vector("POLICE"), news["police"])
    np.testing.assert_array_equal(loaded.vector(UNSEEN[0]), news.unseen.vectors(UNSEEN)[0])
    for array in loaded.vectors, loaded.unseen.table:
        while not isinstance(array, np.memmap):
            array = array.base
        assert array.filename == path


@pytest.mark.slow
def test_it_opens_and_encodes_without_the_heavy_libraries(news, tmp_path):
    news.save(tmp_path / "a.safetensors", precision="int8")
    script = """import sys, embedlab
print(embedlab.Embedding.load("a.safetensors").encode(["Police zzz."]).shape)
print({"torch", "pytorch_lightning", "hydra", "omegaconf", "wandb", "gensim"} & set(sys.modules))"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "(1, 64)\nset()\n"
    )


@pytest.mark.parametrize(
    ("precision", "share", "least"), [("float16", 0.56, 0.99999), ("int8", 0.33, 0.9998)]
)
def test_a_lower_precision_shrinks_the_n_grams_too(news, tmp_path, precision, share, least):
    news.save(whole := tmp_path / "a.safetensors")
    news.save(small := tmp_path / "b.safetensors", precision=precision)
    assert small.stat().st_size < share * whole.stat().st_size
    texts = [*STORIES, *UNSEEN[:2]]
    assert cosines(Embedding.load(small).encode(texts), news.encode(texts)).min() > least
    formats = [safetensors.safe_open(path, "numpy").metadata()["format"] for path in (whole, small)]
    assert formats == ["1", "2"]  # so that the first release opens the one, and refuses the other


@given(arrays(np.float32, (3, 5), elements=st.integers(-(10**6), 10**6).map(lambda n: n / 64)))
def test_int8_is_within_half_a_step_of_each_value(values):
    small = narrowed({"vectors": values}, "int8")
    errors = np.abs(small["vectors"] * small["vectors.scales"][:, None] - values)
    assert (errors <= 1.001 * np.abs(values).max(axis=1, keepdims=True) / 254).all()


@pytest.mark.slow
@pytest.mark.parametrize(("precision", "error"), [("float32", 1e-6), ("float16", 2e-3), ("int8", 2e-2)])
def test_model2vec_and_sentence_transformers_give_our_vectors(news, tmp_path, precision, error):
    from model2vec import StaticModel
    from sentence_transformers import SentenceTransformer

    news.save(tmp_path / "m", format="model2vec", precision=precision)
    texts = [
        "Police say (in Sydney) that the fire has been contained.",
        "POLICE",
        " ".join(["the fire"] * 600 + ["police"] * 600),
    ]
    ours, theirs = news.encode(texts), StaticModel.from_pretrained(tmp_path / "m")
    np.testing.assert_allclose(theirs.encode(texts), ours, atol=max(error, 1e-5))
    assert cosines(SentenceTransformer(str(tmp_path / "m")).encode(texts), ours).min() > 1 - 1e-3
    of_stories = cosines(theirs.encode(STORIES), news.encode(STORIES))
    assert np.median(of_stories) > 0.999 and of_stories.min() > 0.95
    assert "the exact vectors for unseen words" in (tmp_path / "m/README.md").read_text()


def test_in_a_model2vec_export_an_unseen_word_points_the_way_of_its_ngrams(news):
    others = tokeniser.tokenise(sample.paragraphs("news")[40:60])
    unseen = sorted(
        {word for words, _ in others for word in words if word.isalpha() and word.islower()} - {*news}
    )
    found = cosines(as_pieces(news).vectors(unseen), news.unseen.vectors(unseen))
    by_chance = cosines(as_pieces(news).vectors(unseen[::-1]), news.unseen.vectors(unseen))
    assert found.mean() > by_chance.mean() + 0.25
    assert not as_pieces(news.without_unseen()).vectors(["policezz"]).any()


def test_in_a_model2vec_export_a_negation_takes_no_verbs_vector():
    words = ["'", "n't", "ca", "should", "can"]
    pieces = as_pieces(Embedding(words, np.eye(5)))
    found = pieces.vectors(["can", "can't", "shouldn\u2019t"])
    np.testing.assert_allclose(
        found * [[1], [3], [3]], [[0, 0, 0, 0, 1], [0, 1, 0, 0, 1], [0, 1, 0, 1, 0]], atol=1e-6
    )


def test_a_model2vec_export_has_the_only_tokeniser_that_the_library_runs_at_full_speed(news):
    written = json.loads(as_pieces(news).tokeniser)
    kinds = [written[part]["type"] for part in ("normalizer", "pre_tokenizer", "model")]
    assert kinds == ["BertNormalizer", "BertPreTokenizer", "WordPiece"] and not written["added_tokens"]


@pytest.mark.slow
def test_in_spacy_a_capitalised_word_finds_its_vector(news, tmp_path):
    import spacy

    news.save(tmp_path / "lower", format="spacy")
    tokens = spacy.load(tmp_path / "lower")("Police pOLICE police zzz")
    np.testing.assert_array_equal([token.vector for token in tokens], [*[news["police"]] * 3, np.zeros(64)])
    Embedding(["Essen", "essen", "Haus"], np.eye(3)).save(tmp_path / "cased", format="spacy", language="de")
    pipeline = spacy.load(tmp_path / "cased")
    assert pipeline.lang == "de" and [
        token.vector.argmax() for token in pipeline("Essen essen haus HAUS")
    ] == [0, 1, 2, 2]
    with pytest.raises(EmbedlabError, match="export_language=klingon"):
        news.save(tmp_path / "other", format="spacy", language="klingon")


@pytest.mark.slow
def test_gensim_gets_our_words_from_a_fasttext_model_and_nearly_our_unseen_ones(news, tmp_path):
    from gensim.models.fasttext import load_facebook_model, load_facebook_vectors

    news.save(path := tmp_path / "a.bin", format="fasttext")
    theirs = load_facebook_vectors(str(path))
    assert theirs.index_to_key == list(news.words) == load_facebook_model(str(path)).wv.index_to_key
    np.testing.assert_allclose(theirs.vectors, news.vectors, atol=1e-5)
    assert cosines(theirs[UNSEEN[:2]], news.unseen.vectors(UNSEEN[:2])).min() > 0.85
    assert "`news`" in (tmp_path / "a.bin.md").read_text()


@pytest.fixture(scope="module")
def facebook(tmp_path_factory):
    from gensim.models.fasttext import FastText, save_facebook_model

    model = FastText(
        [[*story.split(), "naïve"] for story in STORIES[:5]], vector_size=8, bucket=500, epochs=1, min_count=1
    )
    save_facebook_model(model, str(path := tmp_path_factory.mktemp("facebook") / "model.bin"))
    return path, model.wv


def test_a_fasttext_model_is_read_with_its_subwords_and_written_back_exactly(facebook, elsewhere):
    path, theirs = facebook
    (elsewhere / "a.bin.gz").write_bytes(gzip.compress(path.read_bytes()))
    Embedding.load(path).save("again.bin", format="fasttext")
    for ours in Embedding.load("again.bin"), Workbench().load("a.bin.gz"):
        assert list(ours.words) == theirs.index_to_key
        np.testing.assert_allclose(ours.vectors, theirs.vectors, atol=1e-6)
        np.testing.assert_allclose([ours.vector(word) for word in UNSEEN], theirs[UNSEEN], atol=1e-6)


@given(st.floats(0.001, 0.7))
def test_a_file_that_is_cut_short_anywhere_says_so(news, facebook, tmp_path, share):
    if not (tmp_path / "whole.safetensors").exists():
        news.save(tmp_path / "whole.safetensors")
    for whole, message in (
        (facebook[0], "damaged or cut short"),
        (tmp_path / "whole.safetensors", "not a whole"),
    ):
        content = whole.read_bytes()
        (cut := tmp_path / f"cut{whole.suffix}").write_bytes(content[: int(share * len(content))])
        with pytest.raises(EmbedlabError, match=message):
            Embedding.load(cut)


def test_a_file_of_another_kind_or_of_a_later_version_says_so(news, elsewhere):
    safetensors.numpy.save_file({"weight": np.eye(2)}, "other.safetensors", {"format": "pt"})
    safetensors.numpy.save_file(tensors_of(news), "later.safetensors", {"format": "3"})
    safetensors.numpy.save_file(
        tensors_of(news), "pooled.safetensors", {"format": "1", "pooling": json.dumps({"weighting": "max"})}
    )
    put("text.safetensors")
    news.to_gensim().save("pickled.kv")
    messages = {
        "other": "it has no 'words'",
        "later": "newer embedlab",
        "pooled": "newer embedlab",
        "text": "not a whole",
    }
    for name, message in {
        **{f"{key}.safetensors": text for key, text in messages.items()},
        "pickled.kv": "is a pickle",
    }.items():
        with pytest.raises(EmbedlabError, match=message):
            Embedding.load(name)


def test_a_folder_keeps_the_users_files_and_takes_a_second_export(news, elsewhere):
    notes = put("m/notes.txt")
    news.save("m", format="model2vec")
    news.save("m", format="model2vec", precision="int8")
    edited, card = put("m/README.md"), put("a.bin.md")
    for path, options, message in [
        ("m", {"format": "model2vec"}, "README.md was not made by embedlab"),
        ("a.bin", {"format": "fasttext"}, "a.bin.md was not made by embedlab"),
        ("m", {"format": "spacy"}, "of another format"),
        (notes, {"format": "spacy"}, "writes a folder"),
        ("a.vec", {"precision": "int8"}, "is for .safetensors and for model2vec"),
        ("a.vec", {"format": "onnx"}, "export_format must be model2vec or spacy or fasttext"),
    ]:
        with pytest.raises(EmbedlabError, match=message):
            news.save(path, **options)
    assert notes.read_text() == edited.read_text() == card.read_text() == "the user's\n"
