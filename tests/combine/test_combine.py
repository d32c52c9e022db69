import numpy as np
import pytest
from scipy.stats import ortho_group
from sklearn.cross_decomposition import CCA
from sklearn.decomposition import PCA as ReferencePCA
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

from embedlab import Embedding, EmbedlabError, matrices
from embedlab.combine.autoencoder import Autoencoder
from embedlab.combine.average import Average
from embedlab.combine.blend import Blend
from embedlab.combine.concat import Concat
from embedlab.combine.gcca import GCCA
from embedlab.combine.pca import PCA
from embedlab.combine.preparation import Preparation
from embedlab.matrices import unit_rows
from embedlab.system.runtime import Runtime

RUNTIME = Runtime(threads=1)


@pytest.fixture
def sources():
    """Three noisy views, at different scales, of the same five factors."""
    random = np.random.default_rng(0)
    factors, words = random.normal(size=(600, 5)), [f"w{index}" for index in range(600)]
    views = (factors @ random.normal(size=(5, 8)) + 0.1 * random.normal(size=(600, 8)) for _ in range(3))
    return [Embedding(words, scale * view + 3) for scale, view in zip((1, 50, 0.1), views, strict=True)]


def unit_variance(matrix):
    centred = matrix - matrix.mean(axis=0)
    return centred / np.sqrt(np.square(centred).sum(axis=1).mean())


def test_concat_matches_rows_by_word_and_counts_what_it_leaves_out():
    first, second = (
        Embedding(["a", "b", "c"], [[1], [2], [3]]),
        Embedding(["c", "x", "a"], np.eye(3)[:, :2] + 4),
    )
    joined = Concat().combine([first, second], RUNTIME)
    assert (joined.words, joined.vectors.tolist()) == (["a", "c"], [[1, 4, 4], [3, 5, 4]])
    assert joined.provenance["unshared_words"] == 2


def test_a_union_fills_gaps_and_puts_frequent_words_first():
    sources = [Embedding(["a", "b", "c"], [[1], [2], [6]]), Embedding(["d", "a"], [[7, 8], [3, 4]])]
    result = Concat().combine(sources, RUNTIME, "union")
    assert result.words == ["a", "d", "b", "c"]
    assert result.vectors.tolist() == [[1, 3, 4], [0, 7, 8], [2, 0, 0], [6, 0, 0]]
    assert result.provenance["coverage"] == [{"has": 0.75, "used": 1}, {"has": 0.5, "used": 1}]
    filled = [[1, 3, 4], [3, 7, 8], [2, 5, 6], [6, 5, 6]]  # with each source's mean
    expected = PCA(2).combine([Embedding(result.words, filled)], RUNTIME)
    np.testing.assert_allclose(PCA(2).combine(sources, RUNTIME, "union").vectors, expected.vectors)


def test_a_lower_cased_source_serves_each_spelling_of_one_that_keeps_case():
    lower = Embedding(["us", "paris", "only"], [[1], [2], [3]])
    cased = Embedding(["Paris", "US", "us", "Else"], [[4], [5], [6], [7]])
    shared = Concat().combine([lower, cased], RUNTIME)
    assert (shared.words, shared.vectors.tolist()) == (["Paris", "US", "us"], [[2, 4], [1, 5], [1, 6]])
    assert shared.provenance["coverage"] == [{"has": 1, "used": 2 / 3}, {"has": 1, "used": 0.75}]
    assert Concat().combine([lower, cased], RUNTIME, "union").words == ["Paris", "US", "us", "only", "Else"]
    assert Concat().combine([cased, Embedding(["PARIS", "US"], [[1], [2]])], RUNTIME).words == ["US"]


def test_pca_equals_scikit_learns_up_to_sign(sources):
    ours = PCA(dim=8).combine(sources, RUNTIME).vectors
    scores = StandardScaler().fit_transform(
        np.hstack([source.vectors for source in sources], dtype=np.float64)
    )
    theirs = ReferencePCA(8, svd_solver="full").fit_transform(scores)
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=1e-3)


def test_pca_ignores_a_constant_column(sources):
    flat = Embedding(sources[0].words, np.full((600, 1), 0.1))
    with_it, without = (PCA(dim=3).combine(chosen, RUNTIME).vectors for chosen in ([*sources, flat], sources))
    np.testing.assert_allclose(with_it, without, atol=1e-4)


def test_the_autoencoders_hidden_layer_keeps_what_its_sources_hold(sources):
    hidden = Autoencoder(dim=6, epochs=40, lr=0.02, batch_size=64, seed=1).combine(sources, RUNTIME).vectors
    assert hidden.shape == (600, 6) and np.abs(hidden).max() <= 1
    joined = np.hstack([source.vectors for source in sources])
    assert LinearRegression().fit(hidden, joined).score(hidden, joined) > 0.97  # untrained, it is under 0.9


def test_more_dimensions_than_the_sources_have_is_an_error(sources):
    with pytest.raises(EmbedlabError, match=r"combination\.dim=25 is more than the 24"):
        PCA(dim=25).combine(sources, RUNTIME)


@pytest.mark.parametrize(("words", "message"), [(["a", "a"], "'a' is repeated"), (["a"], "as many rows")])
def test_an_embedding_has_one_row_for_each_distinct_word(words, message):
    with pytest.raises(EmbedlabError, match=message):
        Embedding(words, np.eye(2))


def prepared(vectors, **options):
    return (
        Concat()
        .combine([Embedding(list("abcd"), vectors)], RUNTIME, preparation=Preparation(**options))
        .vectors
    )


def test_each_preparation_by_hand():
    vectors = np.array([[4, 3], [-4, 3], [4, -3], [-4, -3]])
    np.testing.assert_allclose(prepared(vectors + 7, centre=True), vectors)
    np.testing.assert_allclose(prepared(vectors + 7, drop_top=1), vectors * [0, 1], atol=1e-6)
    np.testing.assert_allclose(
        prepared(vectors + 7, centre=True, unit_length=True, weights=[10]), 2 * vectors
    )
    with pytest.raises(EmbedlabError, match="would leave nothing"):
        prepared(vectors, drop_top=2)


@pytest.mark.parametrize(
    "combination", [PCA(3), PCA(3, standardise=False), GCCA(3, 0.1), Average(), Blend(3)]
)
def test_a_source_of_weight_zero_has_no_part(sources, combination):
    weighted = combination.combine(sources, RUNTIME, preparation=Preparation(weights=[0, 1, 0])).vectors
    alone = combination.combine(sources[1:2], RUNTIME).vectors
    np.testing.assert_allclose(
        *(unit_rows(rows) @ unit_rows(rows).T for rows in (weighted, alone)), atol=1e-3
    )


def test_the_average_of_turned_and_stretched_copies_is_the_original(sources):
    first = sources[0]
    turns = ortho_group.rvs(8, 2, random_state=0)
    copies = [Embedding(first.words, 5 * first.vectors @ turn) for turn in turns]
    np.testing.assert_allclose(
        Average().combine([first, *copies], RUNTIME).vectors, unit_variance(first.vectors), atol=1e-4
    )
    assert Average().combine([Embedding(first.words, first.vectors[:, :3]), first], RUNTIME).dim == 8


def test_gcca_of_two_sources_is_their_cca():
    random, words = np.random.default_rng(0), list(map(str, range(500)))
    shared = random.normal(size=(500, 2)) * [2, 1]
    views = [
        np.hstack([shared + random.normal(size=(500, 2)), 9 * random.normal(size=(500, 2))])
        @ random.normal(size=(4, 4))
        for _ in "ab"
    ]
    ours = GCCA(2, 0).combine([Embedding(words, view) for view in views], RUNTIME).vectors
    theirs = sum(view / view.std(axis=0) for view in CCA(2, tol=1e-12).fit_transform(*views))
    assert np.abs(np.corrcoef(ours.T, theirs.T).diagonal(2)) == pytest.approx([1, 1], abs=1e-3)


def test_blend_keeps_what_a_source_holds_while_cosines_follow_the_geometry():
    random, words = np.random.default_rng(0), list(map(str, range(400)))
    major, minor = (Embedding(words, random.normal(size=(400, 4))) for _ in "ab")
    ours = (
        Blend(8, geometry=[1, 0.1])
        .combine([major, minor], RUNTIME, preparation=Preparation(weights=[1, 2]))
        .vectors
    )
    expected = np.hstack([unit_variance(major.vectors), 0.1 * unit_variance(minor.vectors)])
    np.testing.assert_allclose(ours @ ours.T, expected @ expected.T, atol=1e-4)
    few = Blend(4, [1, 0.1]).combine([major, minor], RUNTIME, preparation=Preparation(weights=[1, 2])).vectors
    assert LinearRegression().fit(few, minor.vectors).score(few, minor.vectors) > 0.99
    plain, tapered = (Blend(8, taper=taper).combine([major, minor], RUNTIME).vectors for taper in (0, 0.5))
    np.testing.assert_allclose(tapered[[0, 150]], plain[[0, 150]] * [[1], [0.5]], rtol=1e-6)
    flat = Blend(8, power=0).combine([major, minor], RUNTIME).vectors
    np.testing.assert_allclose(np.cov(flat.T, ddof=0), np.eye(8), atol=1e-4)


def test_a_denoising_autoencoder_leans_less_on_an_input_that_nothing_else_predicts(sources):
    lone = Embedding(sources[0].words, np.random.default_rng(1).normal(size=(600, 1)))
    kept = []
    for noise in 0, 0.8:
        hidden = Autoencoder(6, 30, 0.02, 64, 1, noise).combine([*sources, lone], RUNTIME).vectors
        kept.append(LinearRegression().fit(hidden, lone.vectors).score(hidden, lone.vectors))
    assert kept[0] > kept[1] + 0.1


@pytest.mark.parametrize("kind", [Concat(), PCA(5), GCCA(5, 0.1), Average(), Blend(5, taper=0.2)])
def test_working_in_place_by_blocks_gives_what_copies_give_and_leaves_the_sources(
    sources, monkeypatch, tmp_path, kind
):
    sources[1] = Embedding(sources[1].words[::-3], sources[1].vectors[::-3])
    np.save(tmp_path / "a.npy", sources[2].vectors)
    sources[2] = Embedding(sources[2].words, np.load(tmp_path / "a.npy", mmap_mode="r"))
    before, how = (
        [source.vectors.copy() for source in sources],
        ("union", Preparation(True, 1, True, [1, 2, 3])),
    )
    with monkeypatch.context() as patch:
        patch.setattr(type(kind), "_in_place", False)
        copied = kind.combine(sources, RUNTIME, *how)
    monkeypatch.setattr(matrices, "_BLOCK", 7)
    np.testing.assert_allclose(kind.combine(sources, RUNTIME, *how).vectors, copied.vectors, atol=1e-4)
    assert all(map(np.array_equal, before, (source.vectors for source in sources)))
