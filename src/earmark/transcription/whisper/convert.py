"""Converts Whisper from Hugging Face's format to CTranslate2's, in int8, without PyTorch."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from tokenizers import Tokenizer

from earmark.models.checkpoint import Weights, read_checkpoint


def convert(checkpoints: Sequence[Path], config: dict[str, Any], tokenizer: Path, target: Path) -> None:
    """`config` holds the entries of config.json and generation_config.json."""
    weights: Weights = {}
    for checkpoint in checkpoints:
        weights |= {name.removeprefix("model."): value for name, value in read_checkpoint(checkpoint).items()}
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec = WhisperSpec(config["encoder_layers"], config["encoder_attention_heads"], layers, heads)
    _fill(spec, weights)

    tokens = Tokenizer.from_file(tokenizer).compile().get_vocab()
    vocabulary = sorted(tokens, key=tokens.__getitem__)
    vocabulary += [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(vocabulary))]
    spec.register_vocabulary(vocabulary)
    spec.config.suppress_ids = config.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = config.get("begin_suppress_tokens") or []
    spec.config.lang_ids = sorted(id for token, id in tokens.items() if re.fullmatch(r"<\|[a-z]{2,3}\|>", token))
    # Distilled models often keep their teacher's list, which names layers that they lack.
    listed = config.get("alignment_heads") or []
    upper_half = [(layer, head) for layer in range(layers // 2, layers) for head in range(heads)]
    spec.config.alignment_heads = listed if listed and max(listed)[0] < layers else upper_half

    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    shutil.copyfile(tokenizer, target / "tokenizer.json")


def _fill(spec: Any, weights: Weights) -> None:
    def take(name: str) -> Any:  # each tensor leaves the dictionary, so the model is held only once
        return weights.pop(name).astype(np.float32, order="C", copy=False)

    def norm(target: Any, name: str) -> None:
        target.gamma, target.beta = take(f"{name}.weight"), take(f"{name}.bias")

    def linear(target: Any, *names: str) -> None:  # several are stacked into one; keys have no bias
        parts = [take(f"{name}.weight") for name in names]
        biases = [
            np.zeros(len(part), np.float32) if name.endswith("k_proj") else take(f"{name}.bias")
            for name, part in zip(names, parts, strict=True)
        ]
        target.weight, target.bias = np.concatenate(parts), np.concatenate(biases)

    def attention(target: Any, name: str, *groups: Sequence[str]) -> None:
        norm(target.layer_norm, f"{name}_layer_norm")
        for projection, group in zip(target.linear, [*groups, ["out"]], strict=True):
            linear(projection, *(f"{name}.{part}_proj" for part in group))

    for side, name in ((spec.encoder, "encoder"), (spec.decoder, "decoder")):
        side.position_encodings.encodings = take(f"{name}.embed_positions.weight")
        norm(side.layer_norm, f"{name}.layer_norm")
        for number, layer in enumerate(side.layer):
            prefix = f"{name}.layers.{number}"
            attention(layer.self_attention, f"{prefix}.self_attn", ["q", "k", "v"])
            if side is spec.decoder:
                attention(layer.attention, f"{prefix}.encoder_attn", ["q"], ["k", "v"])
            norm(layer.ffn.layer_norm, f"{prefix}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{prefix}.fc1")
            linear(layer.ffn.linear_1, f"{prefix}.fc2")
    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = embeddings = take("decoder.embed_tokens.weight")
    spec.decoder.projection.weight = take("proj_out.weight") if "proj_out.weight" in weights else embeddings
