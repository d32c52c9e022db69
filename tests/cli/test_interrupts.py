"""Ctrl-C ends a command with status 130, whatever becomes of its exception."""

import ctypes
import signal
import time
import warnings
from contextlib import suppress

import pytest

from embedlab import EmbedlabError
from embedlab.cli import faults, main
from embedlab.models.cbow import CBOW
from embedlab.system import interrupts
from embedlab.system.runtime import Runtime


def press(number=signal.SIGINT):
    signal.raise_signal(number)


def in_a_destructor():
    type("Dying", (), {"__del__": lambda self: press()})()


def in_a_callback_from_c():
    ctypes.CFUNCTYPE(None)(press)()


def caught():
    with suppress(BaseException):
        press()


def terminated_and_caught():
    with suppress(BaseException):
        press(signal.SIGTERM)


def replaced():
    caught()
    raise EmbedlabError("a library gave up")


@pytest.fixture
def status(monkeypatch):
    """Of a command that does this work."""
    monkeypatch.setattr(main.atexit, "register", lambda _: None)
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)

    def run(work):
        monkeypatch.setattr(main, "_run", lambda *_: work())
        with warnings.catch_warnings(), pytest.raises(SystemExit) as stop:
            main.main(["train"])
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
        return stop.value.code

    yield run
    signal.signal(signal.SIGTERM, before)


@pytest.mark.parametrize(
    "lose", [in_a_destructor, in_a_callback_from_c, caught, terminated_and_caught, replaced]
)
def test_a_lost_interrupt_still_stops_the_work(status, lose, capsys):
    def work():
        lose()
        time.sleep(20)
        print("went on")

    assert status(work) == 130
    assert capsys.readouterr() == ("", "Interrupted. The same command carries on from here.\n")


def test_work_that_ends_first_has_the_status_too(status):
    assert status(caught) == 130


def test_clearing_up_is_not_interrupted_again(status, capsys):
    def work():
        try:
            press()
        finally:
            time.sleep(0.3)
            print("cleared")

    assert status(work) == 130 and capsys.readouterr().out == "cleared\n"


def test_an_error_in_its_place_is_not_one_jobs_failure():
    error = ImportError()
    error.__context__ = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        faults.explain(error)


def cbow(corpus):
    return CBOW(corpus, dim=8, window=2, seed=1, epochs=2, lr=0.05, negatives=2, subsample=0)


def test_one_that_comes_after_the_last_step_is_not_put_off_for_good(topics, tmp_path):
    model, went_on = cbow(topics), []
    model.on_fit_end = press
    with pytest.raises(KeyboardInterrupt), interrupts.watching():
        went_on.append(model.learn("it", Runtime(threads=1, checkpoint=tmp_path / "a.checkpoint")))
    assert not went_on


def test_lightning_does_not_leave_ctrl_c_ignored(topics):
    with pytest.raises(KeyboardInterrupt):
        cbow(topics).learn("it", Runtime(threads=1, on_point=lambda *_: press()))
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
