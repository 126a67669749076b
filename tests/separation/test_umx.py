import shutil

import numpy as np
import pytest
import safetensors.numpy
import seeded_umx
import soxr
from helpers import ROOT, snr, with_outputs

from earmark import ModelUnavailableError
from earmark.audio.spectrum import istft, stft
from earmark.models.checkpoint import read_checkpoint
from earmark.separation import umx
from earmark.separation.base import separated, voice_at
from earmark.workers import Workers

RECORDED = dict(np.load(ROOT / "tests/references/umx.npz"))


def as_recorded(boundaries):
    return {name: value[:, ::7] if name == "stem" else value[::12] for name, value in boundaries.items()}


def by_the_paper(weights, song):
    """In plain NumPy. With seeded weights it must match the package, and it then stands in for it on real ones."""

    def dense(x, n):
        w = {name: weights[f"bn{n}.{name}"] for name in ("weight", "bias", "running_mean", "running_var")}
        return (x @ weights[f"fc{n}.weight"].T - w["running_mean"]) / np.sqrt(w["running_var"] + 1e-5) * w[
            "weight"
        ] + w["bias"]

    def lstm(x, suffix):
        w = {name: weights[f"lstm.{name}_{suffix}"] for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")}
        hidden, cell = [np.zeros(256)], 0
        for given in x @ w["weight_ih"].T + w["bias_ih"] + w["bias_hh"]:
            gates = np.split(given + w["weight_hh"] @ hidden[-1], 4)
            keep, forget, _, out = ((1 + np.tanh(gate / 2)) / 2 for gate in gates)
            cell = forget * cell + keep * np.tanh(gates[2])
            hidden.append(out * np.tanh(cell))
        return np.array(hidden[1:])

    spectra = np.stack([stft(channel, 4096, 1024) for channel in song], axis=1)
    x = (np.abs(spectra[..., :1487]).astype(float) + weights["input_mean"]) * weights["input_scale"]
    x = first = np.tanh(dense(x.reshape(len(x), -1), 1))
    for layer in range(3):
        x = np.hstack([lstm(x, f"l{layer}"), lstm(x[::-1], f"l{layer}_reverse")[::-1]])
    second = np.maximum(dense(np.hstack([first, x]), 2), 0)
    mask = np.maximum(dense(second, 3).reshape(-1, 2, 2049) * weights["output_scale"] + weights["output_mean"], 0)
    stem = np.stack([istft(each, 1024, song.shape[1]) for each in (spectra * mask).transpose(1, 0, 2)])
    return {
        "magnitude": np.abs(spectra),
        "first_layer": first,
        "lstm": x,
        "second_layer": second,
        "mask": mask,
        "stem": stem,
    }


def check(expected, tmp_path):
    song, inner = seeded_umx.song(), ["first_layer", "lstm", "second_layer"]
    magnitude = np.abs(np.stack([stft(channel, 4096, 1024) for channel in song], axis=1))
    outputs = with_outputs(umx.prepare() / "umxhq-2.onnx", inner, tmp_path).run(magnitude=magnitude[..., :1487])
    ours = dict(zip(["mask", *inner], outputs, strict=True), magnitude=magnitude, stem=umx.OpenUnmix().voice(song))
    assert set(ours) == set(expected)
    for name, value in as_recorded(ours).items():
        assert snr(value, expected[name]) > 80, name


@pytest.mark.parametrize("layout", ["legacy", "zip", "safetensors"])
def test_every_boundary_matches_the_package(layout, tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_MODELS", str(tmp_path))
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path))
    path = tmp_path / seeded_umx.FILE_NAME
    if layout == "safetensors":
        safetensors.numpy.save_file(seeded_umx.weights(), path.with_suffix(".safetensors"))
    else:
        seeded_umx.save(seeded_umx.weights(), path, layout)
    check(RECORDED, tmp_path)


def test_the_plain_version_matches_the_package():
    for name, value in as_recorded(by_the_paper(seeded_umx.weights(), seeded_umx.song())).items():
        assert snr(value, RECORDED[name]) > 90, name


def test_every_boundary_with_the_publishers_weights(real_umxhq, tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_MODELS", str(real_umxhq.parent))
    check(as_recorded(by_the_paper(read_checkpoint(real_umxhq), seeded_umx.song())), tmp_path)


def test_one_channel_is_two_identical_ones_folded(seeded_models, clip):
    model, mono = umx.OpenUnmix(), seeded_umx.song()[:1]
    assert snr(model.voice(mono)[0], model.voice(np.repeat(mono, 2, axis=0)).mean(axis=0)) > 80
    both = np.repeat(soxr.resample(clip, 16000, 44100)[None], 2, axis=0)
    expected = soxr.resample(model.voice(both).mean(axis=0), 44100, 16000)
    assert snr(voice_at(model, clip[None], 16000)[0], expected) > 60


@pytest.mark.parametrize("length", [0, 1, 4095, 4096, 4097, 16001])
def test_lengths_at_16_khz(length, seeded_models, clip):
    given = clip[None, 16000 : 16000 + length]
    voice = voice_at(umx.OpenUnmix(), given, 16000)
    assert voice.shape == given.shape
    assert np.array_equal(voice, given) == (length < 4096)


def test_blocks_join_as_one_pass_does(seeded_models):
    model, song = umx.OpenUnmix(), np.tile(seeded_umx.song(), 14)
    model.block = 4
    joined = np.hstack([voice for _, voice in separated(model, np.array_split(song, 9, axis=1), 44100, Workers(2))])
    assert snr(joined, model.voice(song)) > 25


def test_another_models_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_MODELS", str(tmp_path))
    shutil.copy(ROOT / "tests/references/checkpoint-zip.pt", tmp_path / seeded_umx.FILE_NAME)
    with pytest.raises(ModelUnavailableError, match="does not hold the weights of umxhq"):
        umx.OpenUnmix()
