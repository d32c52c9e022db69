"""Static models, teachers and exports give what their own libraries give."""

import json
import shutil

import numpy as np
import pytest

from embedlab import Embedding, EmbedlabError, Workbench
from embedlab.matrices import unit_rows
from embedlab.models.teacher import Teacher
from tests.conftest import CASES, put
from tests.recipes import job_of

pytestmark = pytest.mark.slow

PIECES = ["[UNK]", "\u2581sea", "\u2581sky", "s", "\u2581", "sea"]
TABLE = np.random.default_rng(0).normal(size=(len(PIECES), 4)).astype(np.float32)
TEXTS = ["sea skys", "", "sea zzz", "sea " * 600 + "sky " * 600]
PROMPTED = CASES / "texts/teacher-prompts"


def sentence_piece():
    from tokenizers import Tokenizer, models, pre_tokenizers

    tokeniser = Tokenizer(models.Unigram([(piece, -1.0) for piece in PIECES], 0))
    tokeniser.pre_tokenizer = pre_tokenizers.Metaspace()
    return tokeniser


def static_model(folder, *later, **options):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    model = SentenceTransformer(modules=[StaticEmbedding(sentence_piece(), TABLE), *later], **options)
    model.save(folder, create_model_card=False)
    return model


@pytest.mark.parametrize("normalize", [False, True])
def test_a_model2vec_model_has_plain_words_and_keeps_its_normalising(elsewhere, normalize):
    from model2vec import StaticModel
    from sentence_transformers import SentenceTransformer

    (theirs := StaticModel(TABLE, sentence_piece(), normalize=normalize)).save_pretrained("m")
    ours = Workbench().load("m")
    assert ours.words == ["sea", "sky"] and np.array_equal(ours["sea"], TABLE[1])
    ours.save("a.safetensors")
    ours.save("again", format="model2vec")
    for model in ours, Embedding.load("a.safetensors"), StaticModel.from_pretrained("again"):
        np.testing.assert_allclose(model.encode(TEXTS), theirs.encode(TEXTS), atol=1e-5)
    np.testing.assert_allclose(
        SentenceTransformer("again").encode(TEXTS[:1]), theirs.encode(TEXTS[:1]), atol=1e-5
    )


@pytest.mark.parametrize("normalize", [False, True])
def test_a_static_model_of_sentence_transformers_is_not_cut(elsewhere, normalize):
    from sentence_transformers.sentence_transformer.modules import Normalize

    theirs = static_model("m", *[Normalize()] * normalize)
    np.testing.assert_allclose(Workbench().load("m").encode(TEXTS), theirs.encode(TEXTS), atol=1e-4)


def test_one_with_more_than_a_table_is_refused(elsewhere):
    from sentence_transformers.sentence_transformer.modules import Dense

    static_model("dense", Dense(4, 2))
    static_model("prompted", prompts={"query": "sea "})
    for name, what in {"dense": "the module Dense", "prompted": "prompts"}.items():
        with pytest.raises(EmbedlabError, match=f"has {what}, .* embedding=teacher teacher={name}"):
            Embedding.load(name)


def test_a_teacher_gets_the_prompts_that_it_declares_or_that_are_given(elsewhere):
    def score(teacher, **prompts):
        bench = Workbench(teacher=teacher, hold_out=False, teacher_prompts=prompts, threads=1)
        return round(bench.evaluate("teacher", "retrieval", path=PROMPTED / "beir").score, 1)

    silent, passage = (
        shutil.copytree(PROMPTED / "teacher", elsewhere / name) for name in ("silent", "passage")
    )
    for folder, prompts in (silent, {}), (passage, {"query": "query: ", "passage": "passage: "}):
        put(folder / "config_sentence_transformers.json", json.dumps({"prompts": prompts}))
    assert (score(PROMPTED / "teacher"), score(PROMPTED / "teacher", query="", document="")) == (100, 63.1)
    assert (score(silent), score(silent, query="query: ", document="passage: ")) == (63.1, 100)
    assert Teacher(str(passage)).prompts == {"query": "query: ", "document": "passage: "}
    assert "prompts" not in Teacher(str(silent)).identity()
    assert (
        job_of("teacher=silent", "teacher_prompts.query=Find it, now: ").teacher.query_prompt
        == "Find it, now: "
    )


def test_the_model2vec_export_cuts_elisions(elsewhere):
    from model2vec import StaticModel

    (original := Embedding.load(CASES / "texts/elision/fr.vec")).save("m", format="model2vec")
    texts = ["près de l'école", "L\u2019hôpital d'école", "l's école"]
    theirs = StaticModel.from_pretrained("m").encode(texts)
    np.testing.assert_allclose(unit_rows(theirs), unit_rows(original.encode(texts)), atol=1e-6)
    bench = Workbench(hold_out=False)
    assert bench.evaluate(bench.load("m"), "retrieval", path=CASES / "texts/elision/beir").score == 100


@pytest.mark.parametrize("words", [["sea", "sky"], ["Essen", "essen", "NATO"]])
def test_spacy_names_the_most_similar_words_as_they_are_spelt(elsewhere, words):
    import spacy

    Embedding(words, rows := np.eye(len(words), dtype=np.float32)).save("s", format="spacy")
    vocabulary = spacy.load("s").vocab
    assert [vocabulary.strings[key] for (key,) in vocabulary.vectors.most_similar(rows)[0]] == words
