"""Runs one contestant over some files, in whichever environment has it.

Each is warmed up first, so model loading is never timed. earmark's time includes decoding, and the peers' does not.
"""

import json
import sys
import time
import types
from pathlib import Path

import numpy as np


def earmark_task(task, voice_model=None, whisper=None, keep_freed_memory=False, decoded=False, **options):
    import earmark
    from earmark.audio.source import load_mono

    if keep_freed_memory:
        earmark.keep_freed_memory()
    method = getattr(earmark.Pipeline(voice_model=voice_model, whisper=whisper), task)
    if decoded:
        return load_mono, lambda samples: method(samples, sample_rate=16000, **options).to_dict()
    return lambda path: path, lambda path: method(path, **options).to_dict()


def senko():
    import senko
    from faster_whisper import decode_audio

    diarizer = senko.Diarizer(device="cpu", warmup=False)  # `main` warms it up, in far less time

    def run(samples):
        turns = (diarizer.diarize_samples(samples) or {}).get("raw_segments", [])
        return {"duration": len(samples) / 16000, "turns": turns}

    return decode_audio, run


def faster_whisper(folder, threads, batched):
    from faster_whisper import BatchedInferencePipeline, WhisperModel, decode_audio

    model = WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=threads)
    transcribe = (BatchedInferencePipeline(model) if batched else model).transcribe

    def run(samples):
        segments, _ = transcribe(samples, vad_filter=True, word_timestamps=True, beam_size=1 if batched else 5)
        words = [{"start": w.start, "end": w.end, "text": w.word} for segment in segments for w in segment.words]
        text = "".join(word["text"] for word in words)
        return {"duration": len(samples) / 16000, "segments": [{"speaker": None, "text": text, "words": words}]}

    return decode_audio, run


def earmark_umxhq():
    import earmark

    pipeline = earmark.Pipeline(separator="umxhq")
    return np.load, lambda song: {"duration": len(pipeline.separate(song.T, sample_rate=44100).voice) / 44100}


def openunmix(checkpoint):
    sys.modules["torchaudio"] = types.ModuleType("torchaudio")  # imported, but not used to separate
    import openunmix
    import torch

    separator = openunmix.umxhq(targets=["vocals"], niter=0, pretrained=False).eval()
    separator.target_models["vocals"].load_state_dict(torch.load(checkpoint, weights_only=False), strict=False)
    torch.set_grad_enabled(False)
    return np.load, lambda song: {"duration": separator(torch.from_numpy(song)[None]).shape[-1] / 44100}


def main(name, exchange):
    request = json.loads(exchange.read_text())
    load, run = globals()["earmark_task" if name == "earmark" else name.replace("-", "_")](**request["options"])
    run(load(request["files"][0]))
    answers = []
    for file in request["files"]:
        audio, start = load(file), time.perf_counter()
        answers.append({**run(audio), "seconds": time.perf_counter() - start})
    exchange.write_text(json.dumps(answers, default=float))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
