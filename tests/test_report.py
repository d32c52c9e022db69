from embedlab.experiment.results import Result
from embedlab.report.terminal import print_tables


def result(embedding, score, dataset="men", coverage=0.9, **settings):
    interval = None if score is None else [score - 1, score + 3]
    return Result(
        *(embedding, "concat", "men", dataset, 1, "spearman", score, interval, coverage, {}),
        sources=[embedding],
        settings={"min_count": 3, **settings},
        key=f"{embedding}{score}{dataset}",
    )


def rows(capsys, *arguments):
    print_tables(*arguments)
    return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]


def test_seeds_are_averaged_and_the_floor_comes_first(capsys):
    results = [result("glove", 40), result("glove", 50, coverage=0.8)]
    shown = rows(capsys, results, [result("random", 1)] * 2)
    assert shown[5:7] == ["random 1.0±2.0*", "glove 45.0±2.0"]
    assert "coverage 80–90%" in shown and any("mean of 2 runs" in line for line in shown)


def test_other_settings_and_other_data_sets_are_never_pooled(capsys):
    results = [result("glove", 40, dim=50, twice_dim=100), result("glove", 50, dim=99, twice_dim=198)]
    shown = rows(capsys, [*results, result("glove", 7, dim=50, dataset="other")])
    assert shown[5:7] == ["glove dim=50 40.0±2.0 7.0±2.0", "glove dim=99 50.0±2.0 -"]


def test_no_score_is_not_shown_as_zero_and_names_stay_text(capsys):
    assert "[bold]:smile: none" in rows(capsys, [result("[bold]:smile:", None)])


def test_a_result_reads_back(tmp_path):
    result("glove", 40).write(tmp_path / "result.json")
    assert Result.read(tmp_path / "result.json") == result("glove", 40)
