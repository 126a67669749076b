"""Makes the table with which earmark tells the language of Parakeet's text.

    pip install py3langid==0.4.0
    python training/fit_text_languages.py

py3langid's model (BSD-3-Clause) is naive Bayes over runs of bytes. Loading it takes a second and 100 MB, so this
keeps only Parakeet's languages, and the runs that say most about them.
"""

from collections import deque

import numpy as np
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from earmark.transcription.parakeet.spelling import LANGUAGES, STEPS_PER_NAT, TABLE

RUNS_PER_LANGUAGE = 1500


def runs_of(model: LanguageIdentifier) -> dict[int, bytes]:
    """Each feature's bytes, which are the shortest way through the model's automaton to that feature."""
    moves, paths, waiting, runs = np.asarray(model.tk_nextmove).reshape(-1, 256), {0: b""}, deque([0]), {}
    while waiting:
        state = waiting.popleft()
        if model.tk_output[state] >= 0:
            runs.setdefault(model.tk_output[state], paths[state])
        for byte, following in enumerate(moves[model.tk_row[state]].tolist()):
            if following not in paths:
                paths[following] = paths[state] + bytes([byte])
                waiting.append(following)
    return runs


if __name__ == "__main__":
    model = LanguageIdentifier.from_model_file(MODEL_FILE)
    runs = runs_of(model)
    logs = model.nb_ptc[list(runs)][:, [model.nb_classes.index(code) for code in LANGUAGES]].astype(np.float32)
    kept = np.unique(np.argsort(-logs, axis=0)[:RUNS_PER_LANGUAGE])
    penalties = (logs[kept].max(axis=1, keepdims=True) - logs[kept]) * STEPS_PER_NAT
    np.savez_compressed(
        TABLE, runs=np.array(list(runs.values()))[kept], penalties=np.rint(penalties).clip(0, 255).astype(np.uint8)
    )
    print(f"{len(kept)} runs of up to {max(map(len, runs.values()))} bytes, {TABLE.stat().st_size} bytes")
