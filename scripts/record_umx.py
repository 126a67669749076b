"""Records what the openunmix package computes with seeded weights. It imports nothing of earmark.

pip install torch==2.13.0 numpy tqdm && pip install --no-deps openunmix==1.3.0
python scripts/record_umx.py
"""

import sys
import tempfile
import types
from pathlib import Path

import numpy as np
import torch

TESTS = Path(__file__).parent.parent / "tests"
sys.path.insert(0, str(TESTS))
sys.modules["torchaudio"] = types.ModuleType("torchaudio")  # imported, but not used to separate
import openunmix  # noqa: E402
import seeded_umx  # noqa: E402

separator = openunmix.umxhq(targets=["vocals"], niter=0, pretrained=False).eval()
network = separator.target_models["vocals"]
with tempfile.TemporaryDirectory() as folder:
    for layout in ("zip", "legacy"):
        seeded_umx.save(seeded_umx.weights(), path := Path(folder, layout), layout)
        assert not network.load_state_dict(torch.load(path, weights_only=False), strict=False).missing_keys

seen = {}
network.register_forward_hook(lambda _, given, kept: seen.update(magnitude=given[0][0], mask=(kept / given[0])[0]))
network.lstm.register_forward_hook(lambda _, given, out: seen.update(first_layer=given[0][:, 0], lstm=out[0][:, 0]))
network.fc3.register_forward_hook(lambda _, given, __: seen.update(second_layer=given[0]))
with torch.no_grad():
    stem = separator(torch.from_numpy(seeded_umx.song())[None])[0, 0]
seen |= {name: seen[name].permute(2, 0, 1) for name in ("magnitude", "mask")}  # frames first
recorded = {name: value[::12].numpy() for name, value in seen.items()}
np.savez_compressed(TESTS / "references/umx.npz", stem=stem[:, ::7].numpy(), **recorded)
