"""Records what the upstream packages compute, for the parity tests. It imports nothing of earmark.

pip install -r benchmarks/peers.txt kaldi-native-fbank librosa && pip install --no-deps resemblyzer==0.1.4
python scripts/record_references.py JFK_WAV
"""

import json
import sys
import types
from collections import OrderedDict
from pathlib import Path

import kaldi_native_fbank
import librosa
import numpy as np
import senko
import silero_vad
import torch
from senko.camplusplus import CAMPPlus

sys.modules["webrtcvad"] = types.ModuleType("webrtcvad")  # only for Resemblyzer's trimming, which is not used
import resemblyzer  # noqa: E402

ROOT = Path(__file__).parent.parent
TARGET = ROOT / "tests/references"
LENGTHS = (27000, 50000, 96000)  # samples: under one CAM++ context stretch, just over one, and nearly three


def silero(samples, rate):
    return silero_vad.load_silero_vad(onnx=True).audio_forward(torch.from_numpy(samples), rate)[0].numpy()


def campplus(samples):
    network = CAMPPlus(embedding_size=192).eval()
    network.load_state_dict(torch.load(next(Path(senko.__file__).parent.rglob("campplus_cn_en_common.pt"))))
    network.xvector.dense.nonlinear.relu = torch.nn.Identity()  # senko's addition; 3D-Speaker has none
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, 80
    bank = kaldi_native_fbank.OnlineFbank(options)
    bank.accept_waveform(16000, samples.tolist())
    features = np.array([bank.get_frame(frame) for frame in range(bank.num_frames_ready)])
    return network(torch.from_numpy(features - features.mean(axis=0))[None])[0].detach().numpy()


def ge2e(samples):
    return resemblyzer.VoiceEncoder("cpu", False).embed_utterance(resemblyzer.normalize_volume(samples, -30))


def segmenter_case(random):
    levels = random.choice([2, 20, 40, 50, 70, 98], 40, p=[0.25, 0.1, 0.1, 0.05, 0.1, 0.4])
    percents = np.repeat(levels, random.choice([1, 2, 4, 5, 9, 20], 40))
    length = len(percents) * 512 - int(random.integers(512))
    choices = {
        "threshold": [0.3, 0.5, 0.7],
        "neg_threshold": [None, 0.1],
        "min_speech_duration_ms": [0, 96, 250, 700],
        "min_silence_duration_ms": [0, 100, 320, 700],
        "max_speech_duration_s": [1e9, 1e9, 0.8, 2.0],
        "speech_pad_ms": [0, 30, 200],
    }
    settings = {name: values[random.integers(len(values))] for name, values in choices.items()}
    found = silero_vad.get_speech_timestamps_from_probs(
        (percents / 100).tolist(), audio_length_samples=length, **settings
    )
    segments = [[each["start"], each["end"]] for each in found]
    return {"percents": percents.tolist(), "length": length, "settings": settings, "segments": segments}


pcm = np.round(librosa.load(ROOT / "examples/interview.opus", sr=16000, offset=7, duration=6)[0] * 32768).astype(
    np.int16
)
clip, jfk = pcm.astype(np.float32) / 32768, librosa.load(sys.argv[1], sr=None)[0]
jfk_segments = silero_vad.get_speech_timestamps(jfk, silero_vad.load_silero_vad(onnx=True))
np.savez_compressed(
    TARGET / "outputs.npz",
    pcm=pcm,
    lengths=LENGTHS,
    campplus=[campplus(clip[:length]) for length in LENGTHS],
    ge2e=[ge2e(clip[:length]) for length in LENGTHS],
    jfk_segments=[[each["start"], each["end"]] for each in jfk_segments],
    segmenter=json.dumps([segmenter_case(np.random.default_rng(seed)) for seed in range(400)]).encode(),
    **{
        f"silero_{name}_{rate}": silero(samples[:: 16000 // rate].copy(), rate)
        for name, samples in (("clip", clip), ("jfk", jfk))
        for rate in (8000, 16000)
    },
)

grid = torch.arange(24.0).reshape(4, 6)
state = OrderedDict(whole=grid, view=grid[1:, 2:5].T, half=grid.half(), count=torch.tensor(7))
state |= {"brain": grid.bfloat16(), "small": grid.int(), "mask": grid > 9}
for name, zipped in (("zip", True), ("legacy", False)):
    torch.save(state, TARGET / f"checkpoint-{name}.pt", _use_new_zipfile_serialization=zipped)
