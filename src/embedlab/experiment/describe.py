"""One line on a thing that was built, from the facts that the store records."""

from collections.abc import Mapping
from typing import Any


def describe_corpus(facts: Mapping[str, Any]) -> str:
    line = (
        f"corpus {facts['name']}: {facts['size']:,} tokens in {facts['sentences']:,} sentences, "
        f"{'parsed' if facts['parsed'] else 'without a parse'}; {facts['words']:,} words reach "
        f"min_count={facts['min_count']}"
    )
    if facts["looks_untokenised"]:
        line += '\nWarning: many words end in punctuation, as in "word,": corpus.format=prose tokenises them.'
    return line


def describe_embedding(facts: Mapping[str, Any]) -> str:
    name = facts["name"]
    if "sources" in facts:
        name += " of " + ", ".join(source["name"] for source in facts["sources"])
    parts = [f"{facts['words']:,} words, {facts['dim']} dimensions, built in {facts['seconds']:.1f} s"]
    if "loss" in facts:
        parts.append(f"loss {facts['loss']:.4g}")
    if "perplexity" in facts:
        parts.append(f"held-out perplexity {facts['perplexity']:.1f}")
    if search := facts.get("search"):
        parts.append(f"the best of {len(search['trials'])} recipes on dev data")
    line = f"{name}: {', '.join(parts)}"
    for key, why in ("untrained_words", "in no training example"), ("unshared_words", "not in every source"):
        if facts.get(key):
            line += f"; {facts[key]:,} left out as {why}"
    for source, shares in zip(facts.get("sources", []), facts.get("coverage", []), strict=False):
        if min(shares.values()) < 0.995:
            line += (
                f"\n  {source['name']} has {shares['has']:.1%} of these words, with {shares['used']:.1%} "
                f"of its own {source['words']:,}"
            )
    return line
