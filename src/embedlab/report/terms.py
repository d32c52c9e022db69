"""Short explanations of the names in a report, and of the effort that its rows had."""

from embedlab.report.wording import listed
from embedlab.results.grid import Grid

_TERMS = {
    "cslm": "CSLM is a feed-forward neural language model, whose table of words is the embedding.",
    "structured": "Structured is skip-gram that also learns word order.",
    "joint": "Joint learns from character n-grams, windows and word order at once.",
    "contrastive": "Contrastive is trained so that a piece of a document finds that document.",
    "distilled": "Distilled vectors are fitted to a transformer, their teacher.",
    "tfidf": "TF-IDF matches words, weighted by their rarity, and needs no vectors.",
    "bm25": "BM25 is the usual ranking by matching words, and needs no vectors.",
    "crf": "CRF is a tagger that goes by the spelling of words, and needs no vectors.",
    "hybrid": "Hybrid is the set of {}.",
    "mix": "Mix is the set of {}.",
    "simple": "Simple is the set of {}, which need only plain text.",
    "best": "Best is the set of {}, which did best in the paper.",
    "best_raw": "Best_raw is the set of {}, which replaces Best on a corpus without a parse.",
}
_EFFORTS = {
    "classic": "the reference tools' settings, whatever the size of the data",
    "standard": "settings that follow from the size of the data",
    "thorough": "each model's settings searched on dev data, for the same time",
}


def terms(grid: Grid) -> list[str]:
    """A sentence on each name of the grid that a newcomer may not know, and on each effort in it."""
    results = [row.first for row in grid.rows]
    sources = {name: "" for result in results for name in result.sources}
    sources |= {result.embedding: listed(result.sources) for result in results if result.sources}
    notes = [text.format(sources[name]) for name, text in _TERMS.items() if name in sources]
    if any(result.settings.get("lexical") for result in results):
        notes.append("+lexical: together with the task's baseline.")
    if any(column.is_strong for column in grid.columns):
        notes.append("tagger.model=bilstm is the strong tagger, which is the one to keep.")
    trained = (result for result in results if result.provenance.get("corpus") or "tagger" in result.details)
    used = {result.effort for result in trained}
    return notes + [f"effort={name}: {text}." for name, text in _EFFORTS.items() if name in used]
