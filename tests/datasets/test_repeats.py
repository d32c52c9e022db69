"""Near repeats stay on one side of every split, and count once in intervals and tests."""

import csv
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from embedlab import Embedding, Workbench
from embedlab.datasets import repeats
from embedlab.datasets.splits import by_document, hold_out, repeat_groups
from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.report import caveats
from embedlab.tasks.intervals import estimate
from embedlab.tasks.outcomes import Grouped, Items, Outcomes, Pairs
from tests.conftest import put
from tests.made_up import scored, standings

WORDS = ["".join(letters) for letters in product("bdgklm", "aeiou", "nrst")]


def sentences(count, seed=0):
    return [" ".join(words) for words in np.random.default_rng(seed).choice(WORDS, (count, 6))]


def table(path, rows, header=("text", "label")):
    with put(path).open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def name(number):
    return "Z" + "".join(chr(ord("a") + int(digit)) for digit in str(number))


DISGUISES = {
    "nothing": lambda text, number: text,
    "punctuation": lambda text, number: text.replace(" ", ", ", number % 3) + "!" * (number % 3),
    "case": lambda text, number: [text, text.upper(), text.title()][number % 3],
    "a short number": lambda text, number: f"{text} #{number}",
    "a reference": lambda text, number: f"{text} Ref INC-{number:07}",
    "a code": lambda text, number: f"{number * 7919:x}-e29b-41d4 {text}",
    "a date": lambda text, number: f"{text} on 2024-{number % 12 + 1:02}-05 10:{number % 60:02}",
    "an address": lambda text, number: f"{text} {name(number)}@example.com https://t.co/{name(number)}",
    "a prefix": lambda text, number: f"{['Re:', 'Fwd:', 'AW:'][number % 3]} {text}",
    "a word at an end": lambda text, number: [text, f"Re: {text}", f"{text}, ref {number}"][number % 3],
    "a code that recurs": lambda text, number: f"{text} amount {number % 7}EUR ref A{number % 11}",
    "a month": lambda text, number: f"{text} ({number % 28} {['Mar', 'May', 'June'][number % 3]} 2024)",
    "a name": lambda text, number: f"Hi {name(number)}, {text}",
    "a name that recurs": lambda text, number: f"{text} Thanks, {name(number % 7)}",
}


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("I don't get my e-mail.", "i do n't get my email", True),
        ("订单123456还没有到", "订单 987 还没有到!", True),
        ("请发到a@b.com给我", "请发到c@d.org给我", True),
        ("my card has not come", "RE: my card has not come", True),
        ("my card is lost", "my card is lost again", True),
        ("how to stop a card", "how to use my card", False),
        ("Order 123456", "Order 654321", True),
        ("Windows 10", "Windows 11", False),
        ("define the quark", "define the gluon", False),
        ("the dog bit the man", "the man bit the dog", False),
        ("दिल", "दाल", False),
        ("😀", "😡", False),
    ],
)
def test_what_counts_as_a_near_repeat(one, other, same):
    first, second = repeats.groups([one], [other], labels="aa")
    assert (first == second) == same


@pytest.mark.parametrize("disguise", DISGUISES.values(), ids=DISGUISES)
def test_with_shuffled_labels_no_file_of_repeats_scores_above_chance(elsewhere, disguise):
    labels = np.random.default_rng(1).permutation(200) % 10
    copies = product(zip(sentences(200), labels, strict=True), range(3))
    rows = [(disguise(text, number), label) for number, ((text, label), _) in enumerate(copies)]
    result = Workbench(threads=1).evaluate("tfidf", "classify", train=table("a.csv", rows))
    assert result.ci95[0] <= 10 and result.score < 25
    assert (result.details["texts"], result.details["repeated_texts"]) == (120, 0)


def test_texts_with_other_labels_or_other_names_and_a_whole_template_are_no_repeats():
    texts = [f"where on earth is my {word}" for word in WORDS[:3]]
    assert len(set(repeats.groups(texts, labels="aab")[0])) == 2
    texts = [f"where on earth is my {word}" for word in WORDS]
    assert len(set(repeats.groups(texts, labels="a" * len(texts))[0])) == len(texts)
    named = [TaggedSentence([*text.split(), "."], [*"OOOOO", "B-X", "O"]) for text in texts[:3]]
    assert len(set(repeat_groups(named)[0])) == 3


def test_ten_copies_of_a_file_have_the_interval_and_the_p_of_the_file(elsewhere):
    random, bench = np.random.default_rng(0), Workbench(threads=1, hold_out=False)
    pairs = list(zip(sentences(40), sentences(40, 1), random.integers(6, size=40), strict=True))
    words = list(zip(WORDS[:40], WORDS[40:], random.integers(6, size=40), strict=False))
    vectors = {key: Embedding(WORDS, random.normal(size=(len(WORDS), 4))) for key in "ab"}
    for task, rows in {"sts": pairs, "similarity": words}.items():
        once, tenfold = (
            bench.compare(vectors, task, path=table(f"{task}{n}.csv", rows * n, ("s1", "s2", "score")))
            for n in (1, 10)
        )
        assert tenfold.results[0].ci95 == pytest.approx(once.results[0].ci95)
        assert [pair["p"] for pair in tenfold.pairs()] == pytest.approx([pair["p"] for pair in once.pairs()])


def test_so_have_copies_of_labelled_texts_and_of_tagged_sentences(elsewhere):
    bench = Workbench(threads=1, tagger={"epochs": 1})
    vectors = Embedding(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 4)))
    train, test = ([(text, text[0] in "bd") for text in sentences(60, seed)] for seed in (0, 1))
    tagged = ["".join(f"{word} {word[1]}\n" for word in text.split()) + "\n" for text, _ in train + test]
    files = {
        "classify": (table("a.csv", train), table("b.csv", test), table("c.csv", test * 10)),
        "pos": (put("a", "".join(tagged[:60])), *(put(f"b{n}", "".join(tagged[60:] * n)) for n in (1, 10))),
    }
    for task, (first, *tests) in files.items():
        once, tenfold = (bench.evaluate(vectors, task, train=first, test=path) for path in tests)
        assert tenfold.ci95 == pytest.approx(once.ci95) and once.ci95[1] - once.ci95[0] > 5


def test_copies_do_not_make_a_gap_significant():
    right = [1.0 * (np.arange(60) < count) for count in (40, 37)]
    plain, grouped = (
        standings(*(scored(key, wrap(Items(np.tile(own, 10)))) for key, own in zip("ab", right, strict=True)))
        for wrap in (lambda each: each, lambda each: Grouped.of(each, [*range(60)] * 10))
    )
    assert [bool(ranking.beaten) for own in (plain, grouped) for ranking in own.rankings.values()] == [
        True,
        False,
    ]


@given(st.lists(st.integers(0, 9), min_size=12, max_size=30), st.integers(0, 10**6))
def test_a_draw_of_groups_scores_as_their_items_would_and_survives_its_file(groups, seed):
    random = np.random.default_rng(seed)
    pairs = Pairs(*random.normal(size=(2, len(groups))))
    grouped = Outcomes.from_plain(Grouped.of(pairs, groups).plain())
    times = random.integers(1, 4, grouped.units(grouped.covered))
    drawn = np.repeat(np.arange(len(groups)), times[grouped.groups])
    expected = 100 * spearmanr(pairs.ratings[drawn], pairs.cosines[drawn]).statistic
    assert grouped.scorer(grouped.covered)(1.0 * times[None])[0] == pytest.approx(expected)
    assert estimate(grouped).score == pytest.approx(estimate(pairs).score)


def test_in_the_users_own_split_repeats_are_counted_and_the_score_is_given_without_them(elsewhere, capsys):
    train = [
        (f"{text} {'yes' if n % 2 else 'no'} {'yes' if n % 2 else 'no'}", n % 2)
        for n, text in enumerate(sentences(60))
    ]
    misled = [(f"{text} yes yes", 0) for text in sentences(10, 1)]
    test = [(f"{text}! Ref 12345", label) for text, label in train[:30]] + misled
    dev = [(f"{text} no no", 0) for text in sentences(10, 2)] + [(f"{misled[0][0]}?", 0), train[-1]]
    files = {
        key: table(f"{key}.csv", rows) for key, rows in {"train": train, "dev": dev, "test": test}.items()
    }
    result = Workbench(threads=1).evaluate("tfidf", "classify", **files)
    assert (result.score, result.details["repeated_texts"], result.details["score_without_repeats"]) == (
        75,
        30,
        0,
    )
    (note,) = caveats.of_the_data([result])
    assert "30 test texts are also in train or dev" in note and "On the other texts the score is 0.0" in note
    assert "2 of the 12 dev items repeat train or test items, and are left out" in capsys.readouterr().err


@pytest.mark.parametrize("disguise", DISGUISES.values(), ids=DISGUISES)
@pytest.mark.parametrize("documents", ["none", "copied", "shuffled"])
def test_near_repeats_of_a_tagged_sentence_stay_together(disguise, documents):
    numbers = np.arange(600) if documents != "shuffled" else np.random.default_rng(0).permutation(600)
    texts = sentences(200)
    given = [
        TaggedSentence(disguise(texts[n % 200], n).split(), ["O"], 0 if documents == "none" else at // 5)
        for at, n in enumerate(numbers.tolist())
    ]
    parts, units = hold_out(given, 2)
    originals = [
        {next(text for text in texts if text in " ".join(repeats.words_of(" ".join(s.words)))) for s in part}
        for part in parts
    ]
    assert list(map(len, originals)) == [160, 20, 20] and sum(map(len, parts)) == 600
    assert units == ("documents" if documents == "copied" else "sentences")


def test_a_sentence_that_many_documents_have_is_only_trained_on():
    texts = [text for own in sentences(120) for text in (own, "Sent from my phone .")[: 1 + (own < "d")]]
    given = [TaggedSentence(text.split(), [], at // 3) for at, text in enumerate(texts)]
    parts, units = hold_out(given, 2)
    assert units == "documents" and sum(map(len, parts)) == len(given)
    for train, *others in parts, by_document(given):
        assert any("phone" in sentence.words for sentence in train) and others[0]
        assert not any("phone" in sentence.words for part in others for sentence in part)
