"""The lines that tell the user of a corpus or an embedding, from the metadata that the store records."""

from collections.abc import Mapping
from typing import Any


def describe_corpus(metadata: Mapping[str, Any]) -> str:
    """A line on the size of a corpus, and a warning if it looks untokenised."""
    line = (
        f"corpus {metadata['name']}: {metadata['size']:,} tokens in {metadata['sentences']:,} sentences, "
        f"{'parsed' if metadata['parsed'] else 'without a parse'}; {metadata['words']:,} words reach "
        f"min_count={metadata['min_count']}"
    )
    if metadata["looks_untokenised"]:
        line += '\nWarning: many words end in punctuation, as in "word,": corpus.format=prose tokenises them.'
    return line


def describe_embedding(metadata: Mapping[str, Any]) -> str:
    """A line on an embedding's size and training, and one for each source that lost words in it."""
    name = metadata["name"]
    if "sources" in metadata:
        name += " of " + ", ".join(source["name"] for source in metadata["sources"])
    parts = [
        f"{metadata['words']:,} words, {metadata['dim']} dimensions, built in {metadata['seconds']:.1f} s"
    ]
    if "loss" in metadata:
        parts.append(f"loss {metadata['loss']:.4g}")
    if "perplexity" in metadata:
        parts.append(f"held-out perplexity {metadata['perplexity']:.1f}")
    if search := metadata.get("search"):
        parts.append(f"the best of {len(search['trials'])} recipes on dev data")
    line = f"{name}: {', '.join(parts)}"
    for key, why in ("untrained_words", "in no training example"), ("unshared_words", "not in every source"):
        if metadata.get(key):
            line += f"; {metadata[key]:,} left out as {why}"
    for source, shares in zip(metadata.get("sources", []), metadata.get("coverage", []), strict=False):
        if min(shares.values()) < 0.995:
            line += (
                f"\n  {source['name']} has {shares['has']:.1%} of these words, with {shares['used']:.1%} "
                f"of its own {source['words']:,}"
            )
    return line
