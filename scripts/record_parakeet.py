"""Has transformers write a small Parakeet with seeded weights, and records what it and the publisher's one compute.

pip install torch==2.13.0 transformers librosa faster-whisper
python scripts/record_parakeet.py [FOLDER OF THE PUBLISHER'S MODEL]

It imports nothing of earmark. The small model has the same layers, but two blocks of 32 channels, and 40 tokens.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from faster_whisper import decode_audio
from safetensors.torch import save_file
from transformers import AutoProcessor, ParakeetForTDT, ParakeetTDTConfig

REFERENCES = Path(__file__).parent.parent / "tests/references"
PUBLISHED = sys.argv[1] if sys.argv[1:] else "nvidia/parakeet-tdt-0.6b-v3"
TOKENS = 40
processor = AutoProcessor.from_pretrained(PUBLISHED)
pcm = np.load(REFERENCES / "outputs.npz")["pcm"] / np.float32(32768)
question = decode_audio(str(REFERENCES.parent.parent / "examples/interview.opus"))[56000:168000]
torch.set_grad_enabled(False)


def features(clip):
    clip = clip - clip.mean()
    return processor(clip * 10 ** (-23 / 20) / clip.std(), sampling_rate=16000, return_tensors="pt")  # as earmark does


def seeded():
    encoder = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    encoder |= {"num_key_value_heads": 4, "num_mel_bins": 128, "subsampling_conv_channels": 8}
    encoder |= {"attention_bias": False, "convolution_bias": False, "scale_input": False}
    config = ParakeetTDTConfig(
        encoder_config=encoder, vocab_size=TOKENS + 1, blank_token_id=TOKENS, decoder_hidden_size=24
    )
    torch.manual_seed(0)
    model = ParakeetForTDT(config).eval()
    for name, tensor in model.state_dict().items():  # the usual start leaves norms and biases with no effect
        if tensor.ndim > 1:
            tensor.normal_(0, 1 if "bias_" in name or "embedding" in name else tensor[0].numel() ** -0.5)
        elif tensor.ndim:
            tensor.uniform_(*((0.5, 1.5) if name.endswith(("weight", "running_var")) else (-0.3, 0.3)))
    # Without its mean, what is encoded depends on the sound, and so do the tokens.
    frames = model.get_audio_features(**features(pcm)).pooler_output[0]
    model.encoder_projector.weight /= frames.std(0)[:, None]
    model.encoder_projector.bias.sub_(frames.mean(0)).div_(frames.std(0))
    model.joint.head.weight.sub_(model.joint.head.weight.mean(1, keepdim=True)).mul_(4)
    model.joint.head.bias[TOKENS] += 4  # so that some steps are blank
    model.joint.head.bias[TOKENS + 1] -= 12  # and none lasts no time, since transformers never leaves such a loop
    model.generation_config.decoder_start_token_id = TOKENS
    model.generation_config.suppress_tokens = list(range(TOKENS + 1, TOKENS + 6))  # those are the durations
    return model


def record(model, clip):
    inputs = features(clip)
    encoded = model.get_audio_features(**inputs, output_attention_mask=True)
    frames = encoded.pooler_output[0, : encoded.attention_mask.sum()]
    answer = model.generate(**inputs, return_dict_in_generate=True, max_new_tokens=500)
    tokens, durations = answer.sequences[0, 1:], answer.durations[0, 1:]
    starts, said = durations.cumsum(0) - durations, tokens != model.config.blank_token_id
    # The scores of every step on that path, so that they can be compared even where two tokens nearly tie.
    before = torch.cat([answer.sequences[0, :1], tokens[said]])
    predicted = model.decoder(before[None])[0, said.cumsum(0) - said.long()]
    logits = model.joint(encoder_hidden_states=frames[starts], decoder_hidden_states=predicted)
    return {"encoded": frames, "path": torch.stack([tokens, starts, durations], dim=1), "logits": logits}


small, recorded = seeded(), {}
save_file(small.state_dict(), REFERENCES / "parakeet.safetensors")
for length in (16050, 40000, 96000):
    recorded |= {f"{name}_{length}": value for name, value in record(small, pcm[:length]).items()}
real = record(ParakeetForTDT.from_pretrained(PUBLISHED).eval(), question)
text = processor.decode(real["path"][:, 0], skip_special_tokens=True)
recorded |= {"real_encoded": real["encoded"].half(), "real_path": real["path"], "real_text": text}
np.savez_compressed(REFERENCES / "parakeet.npz", **recorded)
