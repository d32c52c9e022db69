"""Tables and verdicts, from runs whose outcomes are known."""

import csv
import html
import re
import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from embedlab import EmbedlabError, Result
from embedlab.cli import report
from embedlab.inference.errors import visible
from embedlab.report import caveats, documents, tables, verdict
from embedlab.report.terminal import print_standings
from embedlab.results import job_files
from embedlab.results.runs import Run
from embedlab.results.sweeps import read_sweep
from embedlab.tasks.outcomes import Pairs
from tests.conftest import ROOT
from tests.made_up import scored, standings, tagged


def shown(capsys, *runs):
    print_standings(standings(*runs))
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 80
    return [" ".join(line.split()) for line in lines]


def cells(*runs):
    return {line.name: line.entries for table in tables.tables(standings(*runs)) for line in table.lines}


def test_seeds_give_a_mean_a_spread_and_a_wider_interval(capsys):
    runs = [scored("glove", tagged(right, 1000 - right), seed=right) for right in (400, 500, 600)]
    lines = shown(capsys, *runs, *[scored("random", tagged(10, 990))] * 2)
    assert lines[5].startswith("random 1.0±0.6*") and "sd 10.0" in lines
    score, margin = map(float, lines[6].split()[1].split("±"))
    assert score == 50 and margin == pytest.approx(4.303 * 10 / 3**0.5, rel=0.1)  # Student's, on two degrees


def test_taggers_on_the_same_vectors_are_not_independent_runs():
    runs = [
        scored("a", tagged(40 + 20 * s, 60 - 20 * s), seed=s, tagger_seed=t)
        for s in (0, 1)
        for t in (1, 2, 3)
    ]
    assert cells(*runs)["a"][0].spread == "14.1"  # of 40 and 60, and not of six scores
    assert "trained once" in caveats.of_the_seeds(standings(*runs[:3]).grid)[0]


def test_other_settings_and_other_data_are_never_pooled():
    grid = standings(
        scored("glove", tagged(4, 6), settings={"dim": 50, "twice": 100, "tagger.epochs": 1}),
        scored("glove", tagged(5, 5), settings={"dim": 50, "twice": 100, "tagger.epochs": 2}),
        scored("glove", tagged(6, 4), task="ner", settings={"dim": 99, "twice": 198}, inputs={"data": "a"}),
        scored("cbow", tagged(6, 4), task="ner", inputs={"data": "b", "corpus": "c"}),
        scored("cbow", tagged(6, 4), task="ner", dataset="other", inputs={"corpus": "d"}),
    ).grid
    assert [row.name for row in grid.rows] == [
        "glove dim=50",
        "glove dim=99",
        "cbow corpus#c",
        "cbow corpus#d",
    ]
    assert [column.title for column in grid.columns] == [
        *("pos (set, tagger.epochs=1)", "pos (set, tagger.epochs=2)"),
        *("ner (set, data#a)", "ner (set, data#b)", "ner (other)"),
    ]


def test_a_combination_is_marked_against_every_embedding_inside_it():
    singles = {"a": tagged(500, 500), "b": tagged(600, 400), "c": tagged(900, 100)}
    mixes = {"sure": tagged(650, 350), "slight": tagged(605, 395, start=200), "between": tagged(550, 450)}
    found = cells(
        *(scored(name, outcomes) for name, outcomes in singles.items()),
        *(scored(name, outcomes, of="ab") for name, outcomes in mixes.items()),
        scored("unknown", tagged(990, 10), of="az"),
    )
    assert {name: (own.gain, own.significant) for name, (own,) in found.items() if name not in singles} == {
        **{"sure-pca": (True, True), "slight-pca": (True, False)},
        **{"between-pca": (False, False), "unknown-pca": (False, False)},
    }


@pytest.mark.parametrize("setting", [{"lexical": True}, {"pooling": "sif"}, {"unknown": "subwords"}])
def test_a_combination_gets_no_credit_for_a_setting_that_lifts_its_sources_too(setting):
    runs = [scored(name, tagged(500, 500)) for name in "ab"]
    runs += [scored(name, tagged(800, 200), settings=setting) for name in "ab"]
    runs += [scored("mix", tagged(700, 300), of="ab", settings=setting)]
    own = standings(*runs)
    gain = own.gain(own.grid.rows[-1], own.grid.columns[0])
    assert gain.difference.points == pytest.approx(-10) and not gain.significant


def test_a_combination_with_the_baseline_is_not_marked_against_sources_without_it():
    runs = [scored(name, tagged(500, 500)) for name in "ab"]
    found = cells(*runs, scored("mix", tagged(700, 300), of="ab", settings={"lexical": True}))
    assert not found["mix-pca+lexical"][0].gain


def test_the_verdict_names_the_best_its_equals_and_the_all_rounder():
    rights = {"random": (300, 300), "sharp": (700, 400), "even": (695, 600), "poor": (500, 350)}
    own = standings(
        *(
            scored(name, tagged(right, 1000 - right, start=50 * (name == "sharp")), task)
            for name, both in rights.items()
            for task, right in zip(("pos", "ner"), both, strict=True)
        ),
        *(
            scored(name, tagged(right, 100 - right), "chunk")
            for name, right in zip(rights, (9, 10, 60, 30), strict=True)
        ),
    )
    pos, ner, _ = map(str, verdict.by_task(own))
    assert pos.startswith(
        "sharp comes first (70.0), but even is not significantly different from it. It leads poor by 20.0 ("
    )
    assert re.fullmatch(r"even is best \(60.0\). It leads sharp by 20.0 \(17.\d to 22.\d; p < 0.001\).", ner)
    overall = str(verdict.all_rounder(own))
    assert overall.startswith("even is the best all-rounder, with a mean rank of 1.3.")
    assert "on 3 of 3 tasks. It has 8 dimensions for 1,000 words, and took 40 s to train." in overall


def test_holms_correction_decides_the_verdict():
    first, second = scored("a", tagged(56, 44)), scored("b", tagged(50, 50))
    assert "is best" in str(verdict.by_task(standings(first, second))[0])
    crowd = [scored(f"c{number}", tagged(52, 48, start=10 * number)) for number in range(1, 5)]
    assert "none of the other 5 is significantly below it" in str(
        verdict.by_task(standings(first, second, *crowd))[0]
    )


def test_leaving_out_the_hard_items_is_no_way_to_come_first():
    ratings, noise = np.arange(200.0), np.random.default_rng(0).normal(size=200)
    whole = Pairs(ratings, np.where(ratings < 100, ratings, 100 * noise))
    easy = Pairs(ratings, np.where(ratings < 100, ratings + 10 * noise, np.nan))
    own = standings(scored("easy", easy, "men"), scored("whole", whole, "men"))
    assert own.grid.rows[0].score(own.grid.columns[0]) > 90 and verdict.by_task(own)[0].name == "whole"


def test_no_better_than_random_is_said():
    floor = scored("random", tagged(50, 50))
    assert "random vectors are not significantly different" in str(
        verdict.by_task(standings(floor, scored("a", tagged(51, 49))))[0]
    )
    worse = standings(floor, scored("a", tagged(20, 80)))
    assert str(verdict.by_task(worse)[0]) == "No embedding scores above random vectors (50.0)."
    assert caveats.warnings(worse)[0].startswith("Some score below random")


def test_unequal_conditions_are_named():
    equal = [scored(name, tagged(5, 5)) for name in "ab"]
    assert caveats.warnings(standings(*equal, scored("mix", tagged(5, 5), of="ab"))) == []
    wide = scored("c", tagged(5, 5), settings={"dim": 300, "window": 2})
    outside = scored(
        "my.vec", tagged(5, 5), provenance={"name": "my.vec", "digest": "x", "dim": 3, "words": 9}
    )
    first, second = caveats.warnings(standings(*equal, wide, outside))
    assert (
        first.endswith("differ in dim (8, 300) and window (2, 5).") and "my.vec came from elsewhere" in second
    )


def test_no_score_is_not_shown_as_zero_and_names_stay_text(capsys):
    assert r"[bold]:smile:\x1b[2J none" in shown(
        capsys, scored("[bold]:smile:\x1b[2J", tagged(1, 1), score=None)
    )


def test_a_wide_table_keeps_its_numbers_whole(capsys):
    names = ["a-long-name/" * 5, "b"]
    lines = shown(capsys, *(scored(name, tagged(5, 5), f"task{task}") for name in names for task in range(7)))
    assert " ".join(lines).count("50.0±30.0") == 14


NAMES = st.lists(
    st.sampled_from([*"&_|*`[]()\\~$#<>é- ", "<script>", "=1+1", "&amp;", "a", ":smile:", "1. "]), min_size=1
).map("".join)


@given(NAMES.filter(lambda name: name == name.strip()))
def test_a_markdown_reader_gets_a_name_back_as_it_was(name):
    text = documents.markdown(tables.tables(standings(scored(name, tagged(5, 5), dataset=name))), [name], [])
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    for pattern in "<li>(.*)</li>", '<td style="text-align:left">(.*)</td>', r">pos \((.*)\), accuracy</th>":
        found = re.search(pattern, page)[1]
        assert "<" not in found and html.unescape(found) == name


def test_latex_is_booktabs_with_the_papers_marks_and_names_as_text():
    name = r"[a]_&%$#{}~^\<|>--"
    runs = scored(name, tagged(10, 90)), scored("mix", tagged(90, 10), of=[name])
    text = documents.latex(tables.tables(standings(*runs)), [])
    assert (
        r"{[}a{]}\_\&\%\$\#\{\}\textasciitilde{}\textasciicircum{}\textbackslash{}\textless{}\textbar{}"
        r"\textgreater{}-{}- & 8 & 10.0 $\pm$ "
    ) in text
    assert r"\underline{\textbf{90.0}}" in text and re.findall(r"\\(\w+)rule", text) == [
        "top",
        *["mid"] * 3,
        "bottom",
    ]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-a", "@b", " =c", "\t=d", "'e"])
def test_a_spreadsheet_gets_no_formula_and_numbers_stay_numbers(name):
    falling = Pairs(np.arange(9.0), -np.arange(9.0))
    text = documents.spreadsheet(tables.leaderboard(standings(scored(name, falling, "men", dataset='a,"b"'))))
    (record,) = csv.DictReader(text.splitlines())
    assert (record["name"], record["dataset"], record["score"]) == (f"'{visible(name)}", 'a,"b"', "-100")


def test_a_run_reads_back_and_outlives_damage_to_its_evidence(tmp_path, capsys):
    own = replace(scored("glove", tagged(4, 6)), curves={"glove": [{"loss": 1.5}]}, vectors=tmp_path)
    own.write(path := tmp_path / "result.json")
    read = Run.read(path)
    assert (read.result, read.curves, read.vectors) == (own.result, own.curves, tmp_path)
    np.testing.assert_array_equal(read.outcomes.counts, own.outcomes.counts)
    evidence = path.with_suffix(job_files.EVIDENCE)
    evidence.write_bytes(evidence.read_bytes()[:-20])
    assert Run.read(path).outcomes is None and "is damaged" in capsys.readouterr().err
    path.write_text("{")
    with pytest.raises(EmbedlabError, match=r"result\.json is not a whole"):
        read_sweep(tmp_path)


def test_an_earlier_sweep_into_the_same_folder_is_left_out(tmp_path):
    for job, launch in enumerate(["new", "old"]):
        scored(launch, tagged(4, 6), sweep=launch).write(tmp_path / f"{job}/result.json")
    job_files.record_launch(tmp_path, "new", ["evaluate", "-m", "corpus.path=my text"])
    sweep = read_sweep(tmp_path)
    assert [run.result.embedding for run in sweep.runs] == ["new"]
    assert sweep.commands == ["embedlab evaluate -m 'corpus.path=my text'"]


@pytest.mark.parametrize("release", ["sizes-only", "checksums"])
def test_a_result_of_an_earlier_release_is_reported(tmp_path, release, capsys):
    shutil.copy(ROOT / "tests/stores" / release / "result.json", tmp_path)
    score = Run.read(tmp_path / "result.json").result.score
    report.run([f"runs={tmp_path}"])
    assert (
        f"{score:.1f}" in capsys.readouterr().out and f"{score:.1f}" in (tmp_path / "report.html").read_text()
    )


@pytest.mark.parametrize(
    ("settings", "details", "family"),
    [
        ({"tagger.epochs": 1}, {"tagger": {}}, "Tagging"),
        ({"analogy.candidates": 9}, {}, "Analogy"),
        ({}, {"failed": True, "analogy": {}}, "Analogy"),
        ({"task.path": "analogy.txt"}, {}, "Similarity"),
    ],
)
def test_a_result_of_the_first_release_gets_its_family(settings, details, family):
    record = asdict(scored("a", tagged(1, 1), "any", settings=settings, details=details).result)
    del record["family"]
    assert Result.from_record(record).family == family


def test_the_tables_of_the_first_release_are_made_again_from_its_results(tmp_path):
    released = ROOT / "tests/stores/sweep"
    report.run([f"runs={released}", f"to={tmp_path}"])
    (old,), (new,) = (
        csv.DictReader((folder / "tables.csv").read_text().splitlines()) for folder in (released, tmp_path)
    )
    assert old.items() <= new.items()


def test_without_outcomes_nothing_is_called_significant():
    own = standings(scored("a", tagged(90, 10)), Run(scored("b", tagged(10, 90)).result))
    assert str(verdict.by_task(own)[0]) == "a comes first (90.0). It could not be tested against b."


def test_one_that_is_above_the_first_on_their_shared_items_is_not_called_its_equal():
    ratings, noise = np.arange(300.0), np.random.default_rng(0).normal(size=(5, 300))
    parts = {  # the noise on each third of the pairs
        "rival": (30, 1, np.nan),
        "poor": (1, np.nan, 900),
        **dict.fromkeys("abc", (np.nan, 20, 20)),
    }
    runs = [
        scored(name, Pairs(ratings, ratings + np.repeat(scales, 100) * own), "men")
        for (name, scales), own in zip(parts.items(), noise, strict=True)
    ]
    said = str(verdict.by_task(standings(*runs))[0])
    assert "but b and c are not significantly different from it. Yet on the items" in said
    assert "that both cover, rival leads it by" in said


def test_variants_of_one_task_count_once_for_the_all_rounder():
    def runs(task, first, second, **settings):
        return [
            scored(n, tagged(r, 100 - r), task, settings=settings) for n, r in (("a", first), ("b", second))
        ]

    variants = [run for epochs in (1, 2, 3) for run in runs("pos", 60, 50, **{"tagger.epochs": epochs})]
    assert verdict.all_rounder(standings(*variants)) is None
    assert verdict.all_rounder(standings(*variants, *runs("ner", 50, 60), *runs("chunk", 50, 60))).name == "b"


def test_an_all_rounder_that_never_beats_chance_is_flagged():
    rights = {"random": 50, "a": 52, "b": 51}
    runs = [scored(n, tagged(r, 100 - r), task) for n, r in rights.items() for task in ("pos", "ner")]
    assert "On no task is it significantly above random" in str(verdict.all_rounder(standings(*runs)))


def test_vectors_that_no_seed_changes_lack_no_runs():
    pairs = Pairs(np.arange(9.0), np.arange(9.0) % 7)
    file = {"name": "my.vec", "digest": "x", "dim": 3, "words": 9}
    fixed = [scored("my.vec", pairs, "men", seed, provenance=file, key="x") for seed in (1, 2)]
    trained = [scored("glove", pairs, "men", seed) for seed in (1, 2)]
    assert not cells(*fixed, *trained)["my.vec †"][0].fewer_runs
    assert caveats.of_the_seeds(standings(*fixed).grid) == []
    assert caveats.of_the_seeds(standings(*fixed, *trained).grid)[0].endswith("the vectors of my.vec.")
