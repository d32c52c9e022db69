"""A user's control characters are shown, and not obeyed."""

import io
import re
from contextlib import redirect_stdout

import pytest

from embedlab import EmbedlabError
from embedlab.cli import faults
from embedlab.inference.errors import visible
from embedlab.report import terminal
from embedlab.report.write import write_report
from embedlab.results.sweeps import Failure, SweepResults
from embedlab.system import progress
from embedlab.system.escapes import VisibleOutput
from tests.made_up import scored, standings, tagged

TEXT, SHOWN = "a\x1b[2J\r\x9b\u202eb", r"a\x1b[2J\r\x9b\u202eb"
RAW = re.compile("[\x1b\r\x9b\u202e]")


def test_ordinary_text_in_any_script_stays():
    assert visible(text := "Straße 東京 می\u200cروم \u200fשם C:\\new") == text


def test_no_table_or_page_holds_one(tmp_path, capsys):
    details = {"tagger": {}, "labels": {label: {"f1": 1, "gold": 1} for label in (TEXT, "other")}}
    runs = [scored(name, tagged(5, 5), dataset=TEXT, details=details) for name in (TEXT, "b")]
    write_report(SweepResults(runs, [Failure(TEXT, [TEXT])], [TEXT]), standings(*runs), tmp_path)
    terminal.print_standings(standings(*runs))
    terminal.print_result(runs[0].result)
    texts = [path.read_bytes().decode().replace("\r\n", "\n") for path in tmp_path.glob("[!.]*")]
    assert len(texts) == 5
    assert all("u202eb" in text and not RAW.search(text) for text in (*texts, capsys.readouterr().out))


def test_nor_does_a_note_or_an_error(capsys):
    progress.warn(f"{TEXT}\nnext")
    assert capsys.readouterr().err == f"Warning: {SHOWN}\nnext\n" and str(EmbedlabError(TEXT)) == SHOWN
    with pytest.raises(SystemExit, match=re.escape(f"Error: {SHOWN}: gone.")):
        faults.stop(OSError(2, "gone", TEXT))


def test_nor_does_a_bar(monkeypatch, capsys):
    for name, value in {"TTY_COMPATIBLE": "1", "FORCE_COLOR": "1", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(progress, "_plain", False)
    with progress.bar(TEXT):
        pass
    assert SHOWN in capsys.readouterr().err


@pytest.mark.parametrize(("is_terminal", "data"), [(True, SHOWN), (False, TEXT)])
def test_printed_lines_are_escaped_and_data_only_for_a_terminal(is_terminal, data):
    stream = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    stream.isatty = lambda: is_terminal
    with redirect_stdout(VisibleOutput(stream)) as output:
        print(TEXT)
        output.buffer.write(f"{TEXT}\tO\n".encode())
    assert stream.buffer.getvalue().decode() == f"{SHOWN}\n{data}\tO\n"
