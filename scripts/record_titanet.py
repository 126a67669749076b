"""Has NeMo write a TitaNet with seeded weights, and records what it computes. It imports nothing of earmark.

pip install torch==2.13.0 "nemo_toolkit[asr]==3.0.0"
python scripts/record_titanet.py [FOLDER WIDTH]

The tests' copy has TitaNet-Large's layers, but 32 channels where that has 1024.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from nemo.collections.asr.models import EncDecSpeakerLabelModel
from omegaconf import OmegaConf

REFERENCES = Path(__file__).parent.parent / "tests/references"
folder, width = (Path(sys.argv[1]), int(sys.argv[2])) if sys.argv[1:] else (REFERENCES, 32)
MODULES = "nemo.collections.asr.modules"


def block(filters, repeat, kernel):
    shape = {"filters": filters, "repeat": repeat, "kernel": [kernel], "stride": [1], "dilation": [1]}
    return shape | {"dropout": 0.0, "residual": repeat > 1, "separable": True, "se": True, "se_context_size": -1}


blocks = [block(width, 1, 3), *(block(width, 3, kernel) for kernel in (7, 11, 15)), block(3 * width, 1, 1)]
config = {
    "preprocessor": {"_target_": f"{MODULES}.AudioToMelSpectrogramPreprocessor", "normalize": "per_feature"}
    | {"window_size": 0.025, "window_stride": 0.01, "window": "hann", "features": 80, "n_fft": 512},
    "encoder": {"_target_": f"{MODULES}.ConvASREncoder", "feat_in": 80, "activation": "relu", "jasper": blocks},
    "decoder": {"_target_": f"{MODULES}.SpeakerDecoder", "feat_in": 3 * width, "num_classes": 2}
    | {"pool_mode": "attention", "emb_sizes": 192},
}
torch.manual_seed(0)
model = EncDecSpeakerLabelModel(OmegaConf.create(config))
clip = torch.from_numpy(np.load(REFERENCES / "outputs.npz")["pcm"] / np.float32(32768))
with torch.no_grad():
    norms = [layer for layer in model.modules() if isinstance(layer, torch.nn.BatchNorm1d)]
    for norm in norms:
        norm.weight.uniform_(0.5, 1.5)
        norm.bias.uniform_(-0.3, 0.3)
        norm.momentum = None
    # Statistics from real speech keep every layer in range, so that the embedding depends on the voice.
    parts = clip.unfold(0, 24000, 4000).clone()  # training adds dither in place
    model.train()(input_signal=parts, input_signal_length=torch.full([len(parts)], 24000))
    model.eval().save_to(str(folder / "titanet.nemo"))
    model = EncDecSpeakerLabelModel.restore_from(str(folder / "titanet.nemo")).eval()
    recorded = {}
    for length in (16050, 25600, 96000):  # NeMo pads frames to a multiple of 16
        given = {"input_signal": clip[None, :length], "input_signal_length": torch.tensor([length])}
        recorded[f"embedding_{length}"] = model(**given)[1][0]
    features, frames = model.preprocessor(input_signal=clip[None, :16050], length=torch.tensor([16050]))
    encoded, _ = model.encoder(audio_signal=features, length=frames)
    np.savez_compressed(
        folder / "titanet.npz", features=features[0, :, : frames[0]], encoded=encoded[0, :, : frames[0]], **recorded
    )
