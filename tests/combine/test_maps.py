"""The map that a combination keeps, and the vectors for unseen words that it carries."""

from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from embedlab import Embedding, EmbedlabError
from embedlab.combine.autoencoder import Autoencoder
from embedlab.combine.average import Average
from embedlab.combine.base import Combination
from embedlab.combine.blend import Blend
from embedlab.combine.concat import Concat
from embedlab.combine.gcca import GCCA
from embedlab.combine.pca import PCA
from embedlab.combine.preparation import Preparation
from embedlab.formats.source import InputFile
from embedlab.inference.subwords import Subwords
from embedlab.store.entries import Entry
from embedlab.store.vectors import checked, content_identity, open_embedding, save_embedding, save_vector_file
from embedlab.system.runtime import Runtime

RUNTIME = Runtime(threads=1)
RANDOM = np.random.default_rng(0)
WORDS, NEW = [f"word{index}" for index in range(60)], ["waterfall", "Stars", ""]
NGRAMS = Subwords(RANDOM.normal(2, size=(50, 4)).astype(np.float32), 3, 5, True)
SPELT = Embedding(WORDS[:50], NGRAMS.vectors(WORDS[:50]), {}, NGRAMS)
PLAIN = Embedding(WORDS[10:], RANDOM.normal(3, 20, (50, 5)))
NESTED = PCA(3).combine([PLAIN, Blend(4, taper=0.3).combine([SPELT, PLAIN], RUNTIME)], RUNTIME)
BUILT_IN = [Concat(), PCA(3), PCA(3, False), GCCA(3, 0.1), Average(), Blend(3, [1, 0.3], 0.7)]
BUILT_IN.append(Autoencoder(3, 1, 0.01, 16, 1))


class Difference(Combination):
    def fit_scaling(self, source):
        return source.unit_variance()

    def merge(self, matrices, runtime):
        matrices[0] -= matrices[1][:, :4] + 7
        return matrices[0]


class Reversed(PCA):
    def merge(self, matrices, runtime):
        return super().merge(matrices, runtime)[:, ::-1] + 1


class Doubled(PCA):
    def fit_scaling(self, source):
        return super().fit_scaling(source).then("multiply", np.asarray(2.0))


def mapped(result, sources):
    found = [
        replace(source, unseen=None).lookup(result.words, source.rows(result.words)) for source in sources
    ]
    return result.map.apply(found)


def stored(save, what, folder):
    folder.mkdir()
    return open_embedding(Entry(folder, save(what, folder)))


@pytest.mark.parametrize("combination", [*BUILT_IN, Difference(), Reversed(3), Doubled(3)])
@pytest.mark.parametrize(
    ("vocabulary", "preparation"),
    [
        ("intersection", Preparation()),
        ("union", Preparation(centre=True, weights=[2, 0.3])),
        ("union", Preparation(unit_length=True)),
        ("union", Preparation(drop_top=1, unit_length=True, weights=[0.5, 3])),
    ],
)
def test_the_stored_map_gives_each_known_word_its_row(tmp_path, combination, vocabulary, preparation):
    result = combination.combine([SPELT, PLAIN], RUNTIME, vocabulary, preparation)
    opened = stored(save_embedding, result, tmp_path / "entry")
    np.testing.assert_allclose(mapped(opened, [SPELT, PLAIN]), result.vectors, atol=1e-4)


def test_a_subclass_is_not_passed_over_for_the_class_above_it():
    plain, backwards, doubled = (
        kind(3).combine([PLAIN], RUNTIME).vectors for kind in (PCA, Reversed, Doubled)
    )
    np.testing.assert_allclose(backwards, plain[:, ::-1] + 1)
    np.testing.assert_allclose(doubled, 2 * plain, atol=1e-5)


def test_a_new_word_is_tapered_as_the_rarest():
    plain, tapered = (Blend(3, taper=taper).combine([PLAIN], RUNTIME) for taper in (0, 1))
    np.testing.assert_allclose(mapped(tapered, [PLAIN]), plain.vectors / (1 + 49 / 50), atol=1e-6)


def test_an_unseen_word_has_its_ngrams_beside_the_fill():
    result = Concat().combine([SPELT, PLAIN], RUNTIME, preparation=Preparation(weights=[2, 1]))
    vectors, known = result.lookup(NEW, result.rows(NEW))
    np.testing.assert_array_equal(vectors, np.hstack([2 * NGRAMS.vectors(NEW), np.zeros((3, 5))]))
    assert known.tolist() == [True, True, False]
    assert Concat().combine([SPELT, PLAIN], RUNTIME, preparation=Preparation(weights=[0, 1])).unseen is None


def test_a_nested_combination_makes_the_row_of_a_word_that_only_the_ngrams_know():
    inner = PCA(4).combine([SPELT, PLAIN], RUNTIME, "union")
    outer = GCCA(3, 0.1).combine([PLAIN, inner], RUNTIME, "union")
    np.testing.assert_allclose(outer.unseen.vectors(["word3", ""]), [outer["word3"], [0, 0, 0]], atol=1e-5)
    assert outer.lookup(["word3"], outer.rows(["word3"]))[1].all()  # with no word missing


@pytest.mark.parametrize("embedding", [SPELT, NESTED])
def test_the_store_and_an_export_keep_the_vectors_of_unseen_words(tmp_path, embedding):
    opened = stored(save_embedding, checked(embedding), tmp_path / "entry")
    path = tmp_path / "out.safetensors"
    opened.save(path, underscores=True)
    exported = stored(save_vector_file, InputFile(path), tmp_path / "file")
    np.testing.assert_allclose(opened.unseen.vectors(NEW), embedding.unseen.vectors(NEW), atol=1e-5)
    np.testing.assert_array_equal(exported.unseen.vectors(NEW), opened.unseen.vectors(NEW))
    subwords = exported.unseen if embedding is SPELT else exported.unseen.sources[1].sources[0]
    assert isinstance(subwords.table, np.memmap)


def test_what_makes_unseen_vectors_is_in_the_digest_and_a_map_alone_is_not(tmp_path):
    other = replace(NESTED.unseen, sources=[None, replace(NGRAMS, longest=4)])
    variants = [replace(NESTED, unseen=unseen) for unseen in (NESTED.unseen, other, None)]
    variants.append(Embedding(NESTED.words, NESTED.vectors))
    digests = [
        stored(save_embedding, variant, tmp_path / str(at)).provenance["digest"]
        for at, variant in enumerate(variants)
    ]
    for keys in digests, [str(content_identity(checked(variant))) for variant in variants]:
        assert len(set(keys)) == 3 and keys[2] == keys[3]


def test_a_format_without_unseen_words_says_so(tmp_path, capsys):
    PLAIN.save(tmp_path / "plain.vec")
    SPELT.save(tmp_path / "whole.safetensors")
    assert not capsys.readouterr().err
    SPELT.save(tmp_path / "part.vec")
    assert "lacks vectors for unseen words" in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"unseen": np.frombuffer(b'{"kind": "later"}', np.uint8)}, "newer embedlab"),
        ({"unseen.0": np.ones(4, np.float32)}, "damaged"),
        ({"unseen.0": np.ones((50, 3), np.float32)}, "have 4 values, but those for unseen words 3"),
        ({"unseen.0": np.full((50, 4), np.nan, np.float32)}, "out of range"),
    ],
)
def test_an_export_with_unsound_tensors_is_refused(tmp_path, change, message):
    SPELT.save(path := tmp_path / "out.safetensors")
    path.write_bytes(safetensors.numpy.save(safetensors.numpy.load(path.read_bytes()) | change))
    with pytest.raises(EmbedlabError, match=message):
        stored(save_vector_file, InputFile(path), tmp_path / "file")
