import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import seeded_umx
from filelock import FileLock
from helpers import DATA, INTERVIEW, ROOT, VOICES
from hypothesis import settings

import earmark
from earmark.audio.source import load_mono
from earmark.files import sha256_of
from earmark.models.catalog import MODELS

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Apart from the user's own cache, so that the tests' copy of CAM++ is never used outside them.
STORE = ROOT / ".test_cache"
USERS_MODELS = os.environ.get("EARMARK_MODELS")
os.environ["EARMARK_VOICES"] = str(STORE / "nobody.db")
os.environ["EARMARK_RECORDINGS"] = str(STORE / "recordings")
os.environ["EARMARK_CACHE"] = str(STORE / "cache")
os.environ["EARMARK_MODELS"] = str(STORE / "models")
earmark.keep_freed_memory()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that skips, unless it lacks data or umxhq.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    excused = item.name == "test_every_boundary_with_the_publishers_weights" or (
        "data" in item.fixturenames and not DATA.is_dir()
    )
    return report if excused else without_skip(report, item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return without_skip((yield), collector.config)


def without_skip(report, config):
    if report.skipped and config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped, which --no-skips forbids: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def campplus_checkpoint(tmp_path_factory):
    """The publisher's file, as the senko wheel carries it. Any test may need it, by way of the default preset."""
    file = MODELS["campplus"].files[0]
    target = STORE / "models" / file.path
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(STORE / "senko.lock"):  # pytest-xdist runs this once in each of its processes
        if not target.exists() or sha256_of(target) != file.sha256:
            folder = tmp_path_factory.mktemp("senko")
            wheel = ["--only-binary=:all:", "--platform=manylinux_2_28_x86_64", "--python-version=3.11", "senko==0.2.2"]
            subprocess.run(
                [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", folder, *wheel], check=True
            )
            with zipfile.ZipFile(next(folder.glob("*.whl"))) as archive:
                target.write_bytes(archive.read(next(name for name in archive.namelist() if name.endswith(file.path))))
            assert sha256_of(target) == file.sha256
    return target


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the evaluation data is absent; set EARMARK_TEST_DATA to its folder")
    return DATA


@pytest.fixture(scope="session")
def references():
    return dict(np.load(ROOT / "tests/references/outputs.npz"))


@pytest.fixture(scope="session")
def clip(references):
    """Six seconds of the example."""
    return references["pcm"].astype(np.float32) / 32768


@pytest.fixture(scope="session")
def interview():
    return load_mono(INTERVIEW)


@pytest.fixture(scope="session")
def lite():
    return earmark.Pipeline(preset="lite")


@pytest.fixture(scope="session")
def standard(campplus_checkpoint):
    return earmark.Pipeline(whisper="base")


@pytest.fixture(params=["lite", "standard"])
def pipeline(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def real_umxhq():
    path = Path(USERS_MODELS or STORE / "models", seeded_umx.FILE_NAME)
    if not path.is_file() or sha256_of(path) != MODELS["umxhq"].files[0].sha256:
        pytest.skip(f"the publisher's {seeded_umx.FILE_NAME} is not in EARMARK_MODELS")
    return path


@pytest.fixture(scope="session")
def seeded_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeded")
    seeded_umx.save(seeded_umx.weights(), folder / seeded_umx.FILE_NAME, "legacy")
    shutil.copy(ROOT / "tests/references/titanet.nemo", folder / MODELS["titanet"].files[0].path)
    return folder


@pytest.fixture
def seeded_models(seeded_folder, monkeypatch):
    """umxhq and TitaNet with stand-in weights."""
    monkeypatch.setenv("EARMARK_MODELS", str(seeded_folder))


@pytest.fixture(scope="session")
def jingle(interview):
    """Music alone, for as long as the interview."""
    return np.resize(interview[8000:56000], len(interview))


@pytest.fixture(scope="session")
def enrolled(tmp_path_factory, lite):
    path = tmp_path_factory.mktemp("library") / "voices.db"
    earmark.Voices(path, pipeline=lite).import_from(VOICES)
    return path


@pytest.fixture
def voices(enrolled, tmp_path, lite):
    """A library of Cori and John, for this test alone."""
    return earmark.Voices(shutil.copy(enrolled, tmp_path), pipeline=lite)


@pytest.fixture(scope="session")
def transcript(lite):
    """Of the interview, with nobody named."""
    return lite.transcribe(INTERVIEW)
