import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest
from helpers import COMMAND, INTERVIEW, VOICES, call, run, write_media

import earmark
from earmark.archive.job import Job, process
from earmark.archive.plan import plan_folder
from earmark.pipeline.request import Diarize, Transcribe

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses signals and file size limits")


@pytest.fixture
def here(tmp_path, clip, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in/deep").mkdir(parents=True)
    write_media("in/a.wav", clip)
    write_media("in/deep/a.wav", clip[16000:])
    return tmp_path


def outputs(folder):
    """What a person sees there."""
    visible = (path for path in folder.rglob("[!.]*") if path.is_file() and ".earmark" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in visible}


def summary(*arguments):
    return call("vad", "in", "-o", "out", *arguments).stderr.splitlines()[-1]


def test_a_mixed_folder(here):
    for name in ("in/notes.txt", "in/broken.mp3", "in/._a.wav"):
        (here / name).write_text("hello")
    shutil.copy("in/a.wav", "in/no extension")
    (here / "in/deep/loop").symlink_to(here / "in")
    done = call("vad", "in", "-o", "out", "--format", "srt")
    assert done.returncode == 1
    assert done.stderr.startswith("error: in/broken.mp3: it is not audio")
    assert done.stderr.endswith("\n3 done, 0 up to date, 1 not media, 1 failed\n")
    names = ("a.wav", "deep/a.wav", "no extension")
    assert set(outputs(here / "out")) == {f"{name}.{format}" for name in names for format in ("json", "srt")}


def test_inputs_of_one_name_do_not_collide(here):
    assert call("vad", "in/a.wav", "in/deep/a.wav", "in/a.wav", "-o", "out", "--format", "json").returncode == 0
    assert set(outputs(here / "out")) == {"a.wav.json", "deep/a.wav.json"}


def test_outputs_among_the_inputs_are_not_inputs(here):
    for expected in ("2 done, 0 up to date, 0 not", "0 done, 2 up to date, 0 not"):
        assert call("vad", "in", "-o", "in", "--format", "wav", "--format", "clips").stderr.startswith(expected)


def test_running_again_does_only_what_changed(here, clip):
    assert summary().startswith("2 done, 0 up")
    os.utime("in/a.wav", (1, 1))
    assert summary("--threads", "1").startswith("0 done, 2 up")
    write_media("in/a.wav", clip[::-1])
    os.utime("in/a.wav", (1, 1))  # the same size and date, and other content
    (here / "out/deep/a.wav.txt").unlink()
    assert summary().startswith("2 done, 0 up")
    assert summary("--padding", "0").startswith("2 done, 0 up")
    assert (here / "out/a.wav.txt").read_text() == earmark.detect_speech("in/a.wav", padding=0).render("txt")


def test_an_edited_export_is_left_alone_and_blocks_nothing(here):
    summary("--format", "txt", "--format", "srt")
    (here / "out/a.wav.txt").write_text("mine")
    done = call("vad", "in", "-o", "out", "--format", "txt", "--format", "srt", "--padding", "0")
    assert done.returncode == 0 and done.stderr.count("a.wav.txt was edited") == 1
    assert (here / "out/a.wav.txt").read_text() == "mine"
    assert (here / "out/a.wav.srt").read_text() == earmark.detect_speech("in/a.wav", padding=0).render("srt")
    assert summary("--padding", "0", "--overwrite").startswith("1 done, 1 up")
    assert (here / "out/a.wav.txt").read_text() != "mine"


def test_a_change_that_is_no_edit_is_kept_until_overwrite(here):
    summary()
    content = json.loads((here / "out/a.wav.json").read_text())
    content["speech"][0]["start"] += 0.1
    (here / "out/a.wav.json").write_text(edited := json.dumps(content))
    assert summary().endswith("0 failed")
    assert summary("--padding", "0").endswith("1 failed")
    assert (here / "out/a.wav.json").read_text() == edited
    assert summary("--padding", "0", "--overwrite").startswith("1 done, 1 up")


def test_another_folder_with_the_same_file_names_is_refused(here):
    summary()
    before = outputs(here / "out")
    done = call("vad", "in/deep", "-o", "out")
    assert done.returncode == 1 and "another recording" in done.stderr and outputs(here / "out") == before
    shutil.move("in", "moved")
    assert call("vad", "moved", "-o", "out").stderr.startswith("0 done, 2 up")


def test_a_folder_from_the_first_release_is_up_to_date(here):
    summary()
    for stamp in (here / "out/.earmark").glob("*"):
        content = json.loads(stamp.read_text() or "{}")
        if isinstance(content.get("recipe"), dict):
            options = json.dumps(["detect_speech", "campplus", None, {"channels": "mix", "vad": "silero"}])
            del content["older"]
            stamp.write_text(json.dumps(content | {"recipe": content["recipe"] | {"options": options}}))
    assert summary().startswith("0 done, 2 up")


def test_new_voices_redo_only_the_naming_and_turns_keep_the_words(lite, tmp_path, monkeypatch):
    (item,) = plan_folder([str(INTERVIEW)], ["json", "txt"], tmp_path, print)
    setup, path = lite.engine.setup, item.targets["json"]
    process(Job(Transcribe(end=17), setup), lite, item)
    before = earmark.Result.load(path)
    for stage in ("transcriber", "diarizer"):
        monkeypatch.setattr(lite.engine, stage, None)
    assert process(Job(Diarize(end=17), setup, lite.profiles(VOICES)), lite, item).status == "done"
    assert process(Job(Transcribe(end=17), setup), lite, item).status == "up to date"
    assert "has words, which this run would lose" in process(Job(Diarize(speakers=2), setup), lite, item).messages[0]
    after = earmark.Result.load(path)
    assert after.segments == before.segments and [each.name for each in after.speakers] == ["Cori", "John"]
    assert item.targets["txt"].read_text() == after.render("txt")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture(scope="module")
def finished(tmp_path_factory, clip):
    """A run that takes a second or two, and what it should leave."""
    folder = tmp_path_factory.mktemp("archive")
    (folder / "in").mkdir()
    for number in range(16):
        write_media(folder / f"in/{number}.wav", np.tile(clip, 2))
    arguments = ["diarize", str(folder / "in"), "--preset", "lite", "--voices", str(VOICES), "--format", "rttm", "-o"]
    assert call(*arguments, folder / "expected").returncode == 0
    return [*arguments, "out"], outputs(folder / "expected")


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (9, -9)])
def test_an_interrupted_run_leaves_whole_files_and_goes_on(sent, status, here, finished):
    arguments, expected = finished
    running = subprocess.Popen(
        [*COMMAND, *arguments], stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_for(lambda: outputs(here / "out"))
    running.send_signal(sent)
    assert b"Traceback" not in running.communicate()[1] and running.returncode == status
    assert outputs(here / "out").items() < expected.items()
    assert call(*arguments).returncode == 0
    assert outputs(here / "out") == expected


@pytest.mark.parametrize("survived", range(4))
def test_a_kill_between_any_two_renames_is_recovered(survived, here):
    dying = (
        "import os, itertools, earmark.cli; real, count = os.replace, itertools.count();"
        f"os.replace = lambda *paths: os.kill(os.getpid(), 9) if next(count) == {survived} else real(*paths);"
        "earmark.cli.main()"
    )
    summary()
    arguments = ["vad", "in", "-o", "out", "--padding", "0", "--threads", "1"]
    assert subprocess.run([sys.executable, "-c", dying, *arguments]).returncode == -9
    for scratch in (here / "out").rglob("*.part"):
        os.utime(scratch, (1, 1))
    assert call(*arguments).returncode == 0
    assert (here / "out/a.wav.txt").read_text() == earmark.detect_speech("in/a.wav", padding=0).render("txt")
    assert not list((here / "out").rglob("*.part"))


def test_a_full_disk_keeps_the_old_outputs(here):
    import resource

    summary("--format", "wav")
    before = (here / "out/a.wav.wav").read_bytes()
    arguments = ("vad", "in", "-o", "out", "--format", "wav", "--padding", "0")
    done = run(
        *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    )  # writes fail midway
    assert done.returncode == 1 and "cannot write" in done.stderr and "Traceback" not in done.stderr
    assert (here / "out/a.wav.wav").read_bytes() == before
    assert not list((here / "out").rglob("*.part"))
    assert call(*arguments).returncode == 0 and (here / "out/a.wav.wav").read_bytes() != before


def test_a_cluster_that_loses_a_worker_equals_a_local_run(here, finished):
    from distributed import Client

    arguments, expected = finished
    with ExitStack() as stack:

        def start(role, *options):
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--host", "127.0.0.1", "--no-dashboard"]
            process = stack.enter_context(subprocess.Popen([*command, *options], cwd=here / "in"))
            stack.callback(process.kill)
            return process

        contact = here / "scheduler.json"
        start("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", contact)
        wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        running = stack.enter_context(subprocess.Popen([*COMMAND, *arguments, "--cluster", address]))
        stack.callback(running.kill)
        wait_for(lambda: len(outputs(here / "out")) >= 4)
        workers[0].kill()
        assert len(outputs(here / "out")) < len(expected)
        assert running.wait(120) == 0
    assert outputs(here / "out") == expected
