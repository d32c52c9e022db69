"""report.html, in a real browser."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from embedlab import Embedding
from embedlab.experiment.outside import InMemory
from embedlab.experiment.workspace import Workspace
from embedlab.report.write import write_report
from embedlab.results.sweeps import Failure, SweepResults
from embedlab.store.entries import Store
from embedlab.tasks.outcomes import Questions
from tests.made_up import scored, standings, tagged

ODD = '<script>document.title="run"</script><img src=x>&amp;'
SECTIONS = """answer overview verdict scores intervals cost loss words sections neighbours labels credits
    command""".split()


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def opened(browser, path, width):
    """The page, and what it asked for or complained of."""
    page, events = browser.new_page(viewport={"width": width, "height": 800}, offline=True), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.goto(path.as_uri())
    return page, events


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """With ODD wherever a user's text can stand."""
    folder = tmp_path_factory.mktemp("report")
    vectors = Embedding(["bank", ODD, "far"], [[1, 0], [1, 0.1], [-1, 0]])
    entry = InMemory(vectors).entry(Workspace(Store(folder / "store"), folder))
    part, curve = {"f1": 50, "gold": 5}, [{"epoch": epoch, "loss": 1 / epoch} for epoch in (1, 2, 3)]
    tagging = {"tagger": {}, "labels": {ODD: part, "PER": part}, "words": {"known": part, "unknown": part}}
    runs = []
    for skill, name in enumerate(["random", "glove", ODD, "a/very/long/path/" * 6]):
        asked = Questions(np.arange(200).reshape(-1, 2), 1.0 * (np.arange(100) < 10 * skill))
        sections = {"sections": {ODD: {"score": 10 * skill, "covered": 100}}}
        runs.append(scored(name, asked, "analogy", details=sections, credit=ODD))
        runs += [
            scored(name, tagged(50 + 9 * skill, 50 - 9 * skill), f"task{n}", dataset=ODD, details=tagging)
            for n in range(6)
        ]
    for run in runs[7:14]:
        run.result.provenance["digest"] = entry.metadata["digest"]
    runs = [replace(run, curves={"own": curve, "tagger": curve}, vectors=entry.folder) for run in runs]
    return write_report(SweepResults(runs, [Failure(ODD, [ODD])], [ODD]), standings(*runs), folder, ["Bank"])


@pytest.mark.parametrize("width", [1200, 360])
@pytest.mark.slow
def test_it_opens_with_no_error_and_no_request_and_fits_the_screen(browser, report, width):
    page, events = opened(browser, report, width)
    assert events == [report.as_uri()]
    assert page.eval_on_selector_all("section", "all => all.map(own => own.id)") == SECTIONS
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("script, img").count() == 0
    assert all(ODD in page.text_content(f"#{section}") for section in SECTIONS)
    assert page.inner_text(".neighbours td").startswith(f"{ODD} · far")
    assert "is the best all-rounder" in page.inner_text("#answer > :first-child")


@pytest.mark.slow
def test_the_check_would_notice_a_request(browser, report, tmp_path):
    (path := tmp_path / "bad.html").write_text(report.read_text().replace("<main>", "<main><img src=x.png>"))
    assert len(opened(browser, path, 800)[1]) > 1


def test_a_sweep_in_which_every_job_failed_has_a_page_too(tmp_path):
    page = write_report(
        SweepResults([], [Failure("my.txt is empty.", ["seed=1"])]), standings(), tmp_path
    ).read_text()
    assert "Nothing was scored" in page and "my.txt is empty." in page
