import json

import ml_dtypes
import pytest
from helpers import INTERVIEW, words_in
from safetensors.numpy import load_file, save_file

import earmark
from earmark.models.catalog import MODELS
from earmark.models.fetch import obtain
from earmark.transcription.whisper.sources import prepare


def test_a_fine_tune_in_bfloat16_shards_with_no_tokenizer(tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))
    config, *_, weights = (obtain(MODELS["tiny"], file, tmp_path) for file in MODELS["tiny"].files)
    folder, tensors = tmp_path / "tuned", list(load_file(weights).items())
    folder.mkdir()
    (folder / "config.json").symlink_to(config)
    for shard in (0, 1):
        halved = {name: value.astype(ml_dtypes.bfloat16) for name, value in tensors[shard::2]}
        save_file(halved, folder / f"model-0000{shard + 1}-of-00002.safetensors")
    result = earmark.transcribe(INTERVIEW, whisper=folder, diarize=False, end=10)
    assert result.language == "en"
    assert words_in(result.segments[0].text)[:2] == ["welcome", "back"]
    assert prepare(str(prepare(str(folder)))) == prepare(str(folder))  # a converted folder is used as it is


def test_other_things_are_refused(tmp_path):
    with pytest.raises(earmark.OptionError, match="large-v3-turbo"):
        prepare("huge")
    with pytest.raises(earmark.ModelUnavailableError, match="not a Whisper model"):
        prepare(str(tmp_path))
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(earmark.ModelUnavailableError, match="not a Whisper model"):
        prepare(str(tmp_path))
