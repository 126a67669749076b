import json
import re
from dataclasses import replace

import pytest

from earmark.results.content import Provenance
from earmark.results.result import Result
from earmark.timeline import NearMiss, Segment, Speaker, Turn, Word

WORDS = tuple(Word(n, n + 1, text, 0.123) for n, text in enumerate(["Ask", "Hushhush", "today."]))
RESULT = Result(
    source="/home/private-folder/call.opus",
    duration=6,
    options={"task": "transcribe", "vocabulary": ["Codename"]},
    models={"words": "/opt/private-model"},
    audio=Provenance(sha256="f00d" * 16),
    speakers=(Speaker("S1", "Cori", 0.987, "id-of-cori"), Speaker("S2", maybe=NearMiss("Guessed", "id-of-guess", 0.4))),
    turns=(Turn(0, 3, "S1"), Turn(3, 6, "S2")),
    segments=(Segment(0, 3, "S1", "Ask today.", WORDS), Segment(3, 6, "S2", "Fine.", (Word(3, 6, "Fine.", 0.123),))),
)


@pytest.mark.parametrize("source", [RESULT.source, r"C:\Users\private-folder\call.opus"])
def test_the_page_holds_only_what_it_shows(source):
    page = replace(RESULT, source=source).render("html")
    hidden = ("private-", "Codename", "f00d", "id-of", "Guessed", "Hushhush", "0.987", "0.123", '"seal"')
    assert [each for each in hidden if each in page] == []
    shown = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])["result"]
    assert "<title>call.opus</title>" in page and shown["speakers"][0]["name"] == "Cori"
    assert [each["text"] for each in shown["segments"]] == ["Ask today.", "Fine."]
    assert shown["segments"][1]["words"] == [{"start": 3, "text": "Fine."}]
