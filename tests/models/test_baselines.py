import numpy as np
import pytest
from gensim.models import FastText as GensimFastText

from embedlab import EmbedlabError, Workbench
from embedlab.inference.subwords import Subwords
from embedlab.models.svd import SVD
from embedlab.system.runtime import Runtime
from tests.conftest import TOPICS

RUNTIME = Runtime(threads=1)


def test_ppmi_by_hand(corpus_of):
    # a-b occurs twice and a-c once, so the rows sum to 3, 2 and 1, and all cells to 6.
    ppmi = SVD(corpus_of("a b\nb a\na c\n"), 1, 5, smoothing=1, power=1).ppmi(RUNTIME).toarray()
    np.testing.assert_allclose(ppmi, np.log(2) * np.array([[0, 1, 1], [1, 0, 0], [1, 0, 0]]), rtol=1e-6)


def test_svd_equals_numpys(topics):
    svd = SVD(topics, 4, 5, 0.75, 0.5)
    left, values, _ = np.linalg.svd(svd.ppmi(RUNTIME).toarray())
    ours, theirs = svd.learn("svd", RUNTIME).vectors, left[:, :4] * values[:4] ** 0.5
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-3)
    with pytest.raises(EmbedlabError, match="needs more words than dim=40"):
        SVD(topics, 40, 5, 0.75, 0.5).learn("svd", RUNTIME)


def test_an_unseen_word_gets_the_vector_that_gensim_gives_it():
    theirs = GensimFastText([["water", "waters"]], vector_size=4, min_count=1, bucket=50, workers=1).wv
    ours = Subwords(theirs.vectors_ngrams, 3, 6, lowercase=True).vectors(["Wäterfall"])
    np.testing.assert_allclose(ours[0], theirs["wäterfall"], atol=1e-6)


@pytest.mark.slow
def test_fasttext_scores_words_that_the_corpus_lacks(topics_file, topic_tags, tmp_path, source):
    bench = Workbench(
        topics_file, dim=8, threads=1, store=tmp_path, tagger={"batch_size": 32}, effort="classic"
    )
    vectors = bench.train("fasttext", buckets=5000, subsample=0, epochs=2)
    assert {word for word, _ in vectors.nearest("farm1", 9)} < set(TOPICS[1])
    pairs = source("farmer farm1 9\nfarmer city1 1\ncityscape city2 9\ncityscape sea2 1\n").path
    result = bench.evaluate(vectors, "similarity", path=pairs)
    assert result.coverage == 1 and result.score > 89  # the most that two tied ratings allow
    assert bench.evaluate(bench.train("svd"), "similarity", path=pairs).coverage == 0
    test = source("seaside B-SEA\nfarmyard O\n", "test.txt").path
    tagged = bench.evaluate(vectors, "ner", train=topic_tags[0], dev=topic_tags[1], test=test)
    assert (tagged.score, tagged.coverage) == (100, 1)
