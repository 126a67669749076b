"""Parakeet against what transformers computed. scripts/record_parakeet.py wrote the references."""

import numpy as np
import pytest
from helpers import ROOT, snr, words_in

from earmark.errors import ModelError
from earmark.models.runtime import Network
from earmark.transcription.base import Decoding
from earmark.transcription.parakeet import graph, model
from earmark.transcription.parakeet.bias import Bias
from earmark.transcription.parakeet.search import search

RECORDED = np.load(ROOT / "tests/references/parakeet.npz")
LENGTHS, BLANK = (16050, 96000, 40000), 40


@pytest.fixture(scope="module", params=["cpu", "cuda"])
def device(request):
    return request.param


@pytest.fixture(scope="module")
def seeded(device, tmp_path_factory):
    """The small model as it is built for `device`. Its graphs run on the CPU either way."""
    folder = tmp_path_factory.mktemp("parakeet")
    graph.build(ROOT / "tests/references/parakeet.safetensors", folder, integer=device == "cpu")
    (folder / "pieces.json").write_text(str([f" t{number}" for number in range(BLANK)]).replace("'", '"'))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model, "prepare", lambda *_: folder)
        patch.setattr(model, "Network", lambda path, _: Network(path))
        return model.Parakeet("seeded", 1, device), Network(folder / "step.onnx")


@pytest.fixture(scope="module")
def published():
    return model.Parakeet("parakeet", 1)


@pytest.fixture(scope="module")
def question(interview):
    return interview[56000:168000]


def test_windows_of_a_batch_are_encoded_as_each_is_alone(seeded, device, clip):
    """This model's last layer takes away a large mean, which makes errors in rounding 20 dB larger."""
    for length, encoded in zip(LENGTHS, seeded[0].encode([clip[:length] for length in LENGTHS]), strict=True):
        assert snr(encoded, RECORDED[f"encoded_{length}"]) > {"cpu": 9, "cuda": 45}[device]


def test_every_step_gives_the_references_scores(seeded, device):
    step, last = seeded[1], BLANK
    state = np.zeros((1, step.shapes["state"][1]), np.float32)
    for (token, frame, _), logits in zip(RECORDED["path_96000"], RECORDED["logits_96000"], strict=True):
        *scores, after = step.run(token=np.array([last]), state=state, frame=RECORDED["encoded_96000"][[frame]])
        for ours, theirs in zip(scores, np.split(logits, [BLANK + 1]), strict=True):
            assert snr(ours[0] - ours.mean(), theirs - theirs.mean()) > {"cpu": 25, "cuda": 55}[device]
        if token != BLANK:
            last, state = token, after


@pytest.mark.parametrize("device", ["cuda"], indirect=True)  # in int8, two of these random tokens may change places
def test_the_search_without_terms_is_the_references(seeded):
    found = search(seeded[1], [RECORDED[f"encoded_{length}"] for length in LENGTHS], Bias([], ["x"] * BLANK), BLANK)
    for length, tokens in zip(LENGTHS, found, strict=True):
        said = [step for step in RECORDED[f"path_{length}"].tolist() if step[0] != BLANK]
        assert said and [list(token[:3]) for token in tokens] == said


def test_the_publishers_weights_in_int8(published, question):
    (encoded,) = published.encode([question])
    assert snr(encoded, RECORDED["real_encoded"]) > 14
    (words,) = published.transcribe([question], Decoding())
    assert words_in("".join(word.text for word in words)) == words_in(str(RECORDED["real_text"]))
    starts = RECORDED["real_path"][RECORDED["real_path"][:, 0] != 8192, 1] * model.FRAME_SECONDS
    assert all(np.abs(starts - word.start).min() < 0.09 and 0.5 < word.probability <= 1 for word in words)


def test_a_term_changes_the_word_that_sounds_like_it_and_no_other(published, question):
    terms = ("program", "Kubernetes", "Toledo", "surgeon")
    (words,) = published.transcribe([question], Decoding(vocabulary=terms))
    expected = str(RECORDED["real_text"]).replace("programme", "program")
    assert words_in("".join(word.text for word in words)) == words_in(expected)


def test_hundreds_of_terms_that_nobody_says_change_nothing(published, question):
    starts, ends = (
        ["over", "under", "general", "present", "inter", "trans", "counter", "super", "re", "pre"],
        "looking ization ly ward ment",
    )
    terms = [start + middle + end for start in starts for middle in ("", *"aeiou") for end in ends.split()]
    (words,) = published.transcribe([question], Decoding(vocabulary=terms))
    assert words_in("".join(word.text for word in words)) == words_in(str(RECORDED["real_text"]))


def test_clips_of_any_length_up_to_the_limit(seeded, clip):
    lengths = [len(each) for each in seeded[0].encode([clip[:1], np.zeros(480_000, np.float32)])]
    assert lengths == [4, 375]
    with pytest.raises(ModelError, match="over 30 s"):
        seeded[0].encode([np.zeros(480_001, np.float32)])
