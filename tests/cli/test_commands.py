import json
import os
import shutil
import wave

import numpy as np
import pytest
import soxr
from helpers import INTERVIEW, ROOT, SCRIPT, VOICES, call, run, write_media

import earmark
from earmark.audio.source import load_mono


def test_the_readmes_first_command():
    line = next(line for line in (ROOT / "README.md").read_text().splitlines() if "earmark transcribe" in line)
    done = call(*line[line.index("transcribe") :].split(), cwd=ROOT)
    assert done.returncode == 0
    assert f"Cori: {SCRIPT[2][1]}" in done.stdout and "John: Thank you for having me" in done.stdout


@pytest.mark.parametrize("command", ["transcribe", "diarize", "identify", "vad"])
@pytest.mark.parametrize(("content", "cause"), [(None, "No such file"), (b"", "empty"), (b"hello", "not audio")])
def test_a_bad_file_is_one_line_before_any_model_is_fetched(command, content, cause, tmp_path, monkeypatch):
    if content is not None:
        (tmp_path / "a.wav").write_bytes(content)
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    done = call(command, "a.wav", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    assert line.startswith("error: a.wav: ") and cause in line


@pytest.mark.parametrize(
    "arguments",
    [
        ["--format", "doc"],
        ["--format", "srt", "--format", "vtt"],
        ["--format", "srt", "--format", "vtt", "-o", "out.srt"],
        ["--format", "wav"],
        ["--start", "soon"],
        ["--threads", "0"],
        ["--threshold", "2"],
        ["--no-such-option"],
        [INTERVIEW],
    ],
)
def test_a_wrong_call_has_status_2(arguments, tmp_path):
    done = call("vad", INTERVIEW, *arguments, cwd=tmp_path)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_standard_input_even_with_its_index_at_the_end(clip, tmp_path):
    path = write_media(tmp_path / "a.m4a", clip, codec="aac")
    piped = json.loads(run("vad", "-", "--format", "json", input=path.read_bytes()).stdout)
    assert piped == earmark.detect_speech(path).to_dict() | {"source": "-"}
    assert run("vad", "-", input=b"").stderr == "error: it is empty\n"


def test_a_cut_file_says_so_in_both_places(clip, tmp_path):
    os.truncate(write_media(tmp_path / "a.wav", clip), 100000)
    done = call("vad", tmp_path / "a.wav", "--format", "json")
    assert done.returncode == 0 and "cut short" in done.stderr and "cut short" in json.loads(done.stdout)["warnings"][0]


def test_identify():
    done = call("identify", INTERVIEW, "--start", "0:20", "--end", "27", "--voices", VOICES, "--preset", "lite")
    assert done.stdout.startswith("John (confidence ")


def test_one_output_file_is_replaced_until_someone_edits_it(tmp_path):
    target = tmp_path / "out.srt"
    for end in ("10", "20"):
        assert call("vad", INTERVIEW, "--end", end, "-o", target).returncode == 0
    assert target.read_text() == earmark.detect_speech(INTERVIEW, end=20).render("srt")
    target.write_text("my edit")
    done = call("vad", INTERVIEW, "-o", target)
    assert done.returncode == 1 and "--overwrite" in done.stderr and target.read_text() == "my edit"
    assert call("vad", INTERVIEW, "-o", target, "--overwrite").returncode == 0 and "-->" in target.read_text()
    assert list(tmp_path.iterdir()) == [target]


def test_an_input_is_never_written_over(clip, tmp_path):
    path = write_media(tmp_path / "a.wav", clip)
    content = path.read_bytes()
    (tmp_path / "link.wav").symlink_to(path)
    for name in ("a.wav.wav", "a.wav.json"):
        shutil.copy(path, tmp_path / name)
    for arguments in (["-o", "link.wav"], ["a.wav.wav", "--format", "wav", "-o", "."], ["a.wav.json", "-o", "."]):
        assert call("vad", "a.wav", *arguments, "--overwrite", cwd=tmp_path).returncode == 2
    assert {each.read_bytes() for each in tmp_path.iterdir()} == {content}


def test_vad_writes_the_speech_its_clips_and_a_plot(clip, tmp_path):
    path = write_media(tmp_path / "a.wav", soxr.resample(clip, 16000, 48000), rate=48000)
    formats = [part for format in ("wav", "clips", "png") for part in ("--format", format)]
    assert call("vad", path, *formats, "--start", "1", "-o", tmp_path / "out").returncode == 0
    speech = earmark.Result.load(tmp_path / "out/a.wav.json").speech
    clips = sorted((tmp_path / "out/a.wav.clips").iterdir())
    assert len(clips) == len(speech) > 1
    for file, span in zip(clips, speech, strict=True):
        assert np.array_equal(load_mono(file), load_mono(path, start=span.start, end=span.end))
    with wave.open(str(tmp_path / "out/a.wav.wav")) as joined:
        assert joined.getnframes() == round(48000 * sum(span.duration for span in speech))
    assert (tmp_path / "out/a.wav.png").read_bytes().startswith(b"\x89PNG")
