"""Short explanations of the names in a report, and of the effort that its rows had."""

from embedlab.report.wording import listed
from embedlab.results.grid import Grid, Row

_TERMS = {
    "random": "Random vectors are untrained: an embedding has to beat them.",
    "cbow": "CBOW is word2vec, predicting a word from those around it.",
    "skipgram": "Skip-gram is word2vec, predicting the words around a word.",
    "glove": "GloVe is fitted to how often words occur together.",
    "deps": "Deps is skip-gram on a word's neighbours in the parse tree.",
    "cslm": "CSLM is a feed-forward neural language model, whose table of words is the embedding.",
    "structured": "Structured is skip-gram that also learns word order.",
    "joint": "Joint learns from character n-grams, windows and word order at once.",
    "contrastive": "Contrastive is trained so that a piece of a document finds that document.",
    "distilled": "Distilled vectors are fitted to a transformer, their teacher.",
    "svd": "SVD factorises how often words occur together.",
    "fasttext": "FastText is gensim's skip-gram with character n-grams.",
    "tfidf": "TF-IDF matches words, weighted by their rarity, and needs no vectors.",
    "bm25": "BM25 is the usual ranking by matching words, and needs no vectors.",
    "crf": "CRF is a tagger that goes by the spelling of words, and needs no vectors.",
}
_COMBINATIONS = {
    "concat": "This row puts {} side by side",
    "pca": "This row merges {} by PCA",
    "autoencoder": "This row merges {} by an autoencoder",
    "average": "This row is the mean of {}",
}
_EFFORTS = {
    "classic": "the reference tools' settings, whatever the size of the data",
    "standard": "settings that follow from the size of the data",
    "thorough": "each model's settings searched on dev data, for the same time",
}


def meaning(row: Row) -> str:
    """A sentence on what the row is, or nothing for a user's own vectors."""
    result = row.first
    if len(result.sources) > 1:
        how = _COMBINATIONS.get(result.combination, "This row combines {}")
        text = how.format(listed(result.sources)) + "."
    else:
        text = _TERMS.get((result.sources or [result.embedding])[0], "")
    if result.is_lexical:
        text += " +lexical adds the task's baseline to it."
    return text.strip()


def terms(grid: Grid) -> list[str]:
    """A sentence on each row's name, and on each setting that the rows' scores are under."""
    named = (f"{row.name}: {meaning(row)}" for row in grid.rows if meaning(row))
    return [*named, *settings(grid)]


def settings(grid: Grid) -> list[str]:
    """A sentence on the strong tagger, if it has scores, and on each effort that the rows had."""
    notes = []
    if any(column.is_strong for column in grid.columns):
        notes.append("tagger.model=bilstm is the strong tagger, which is the one to keep.")
    results = (row.first for row in grid.rows)
    trained = (result for result in results if result.provenance.get("corpus") or "tagger" in result.details)
    used = {result.effort for result in trained}
    return notes + [f"effort={name}: {text}." for name, text in _EFFORTS.items() if name in used]
