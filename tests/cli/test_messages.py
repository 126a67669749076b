import logging
import subprocess
import sys
import tomllib

import pytest
from helpers import ROOT, call

from earmark import AudioError


@pytest.fixture
def doing(monkeypatch):
    """Has `earmark vad` do nothing but the given action."""
    return lambda action: monkeypatch.setattr("earmark.cli.run.run", lambda *given: action(*given))


def fail(*_):
    raise KeyError("two\nlines")


def test_an_unexpected_exception_is_one_line(doing):
    doing(fail)
    done = call("vad", "a.wav")
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and line.startswith("error: unexpected KeyError") and "--verbose" in line


@pytest.mark.parametrize("arguments", [("--verbose", "vad", "a.wav"), ("vad", "a.wav", "--verbose")])
def test_verbose_gives_the_traceback(doing, arguments):
    doing(fail)
    done = call(*arguments)
    assert done.returncode == 1 and "Traceback" in done.stderr and "in fail" in done.stderr


def test_after_two_dashes_verbose_is_a_file(doing):
    def refuse(_request, _setup, inputs, *_):
        raise AudioError(inputs[0])

    doing(refuse)
    assert call("vad", "--", "--verbose").stderr == "error: --verbose\n"


def test_the_command_prints_the_librarys_warnings(doing):
    def log(*_):
        logging.getLogger("earmark.voices").warning("%s is\nshort", "100%.wav")
        logging.getLogger("earmark.voices").debug("a detail")

    doing(log)
    assert call("vad", "a.wav").stderr == "warning: 100%.wav is short\n"
    assert call("vad", "a.wav", "--verbose").stderr.endswith("debug: a detail\n")


def test_the_library_prints_no_warning_by_itself():
    code = "import earmark, logging; logging.getLogger('earmark.voices').warning('short')"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""


def test_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert call("--version").stdout == f"earmark {version}\n"
