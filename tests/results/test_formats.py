import csv
import io
import json
from dataclasses import replace

import av
import pytest
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st

from earmark import OptionError, Result, ResultError, Segment, Span, Speaker, Turn, Word
from earmark.results.rows import columns


def transcript(texts, name="Cori", joiner=" "):
    words = tuple(Word(1 + n / 2, 1.5 + n / 2, text, 0.5) for n, text in enumerate(texts))
    end = words[-1].end
    return Result(
        source="my show.mp3",
        duration=end,
        language="en",
        speech=(Span(1, end),),
        speakers=(Speaker("S1", name, 0.99),),
        turns=(Turn(1, end, "S1"),),
        segments=(Segment(1, end, "S1", joiner.join(texts), words),),
    )


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("txt", "[00:00:01.000 - 00:00:02.000] Cori: Good evening.\n"),
        ("srt", "1\n00:00:01,000 --> 00:00:02,000\nCori: Good evening.\n\n"),
        ("vtt", "WEBVTT\n\n00:00:01.000 --> 00:00:02.000\n<v Cori>Good evening.\n\n"),
        ("rttm", "SPEAKER my_show 1 1.000 1.000 <NA> <NA> Cori <NA> <NA>\n"),
        ("csv", "start,end,speaker,name,text\n1.000,2.000,S1,Cori,Good evening.\n"),
        ("labels", "1.000000\t2.000000\tCori: Good evening.\n"),
    ],
)
def test_each_format(format, expected, tmp_path):
    transcript(["Good", "evening."]).save(tmp_path / f"out.{format}")
    assert (tmp_path / f"out.{format}").read_text() == expected


@given(st.lists(st.text(min_size=1), min_size=1, max_size=4), st.text(min_size=1))
def test_any_text_survives_json_and_stays_in_its_cell(texts, name):
    result = transcript(texts, name)
    assert Result.from_dict(json.loads(result.encode("json"))) == result
    assert len(result.render("txt").splitlines()) == 1
    assert len(result.render("rttm").split()) == 10
    assert result.render("labels").count("\t") == 2
    assert [len(row) for row in csv.reader(io.StringIO(result.render("csv")))] == [5, 5]


def test_text_never_becomes_a_formula_or_markup():
    result = transcript(["=1+1", "<i>a</i>", "-->", "{\\an8}"], name="@<b>\n\nZ")
    assert result.render("csv").splitlines()[1].split(",")[3:] == ["'@<b>  Z", "'=1+1 <i>a</i> --> {\\an8}"]
    assert "<v @&lt;b&gt;  Z>=1+1 &lt;i&gt;a&lt;/i&gt; --&gt;" in result.render("vtt")
    with av.open(io.BytesIO(result.encode("srt")), format="srt") as player:
        (cue,) = [subtitle.ass for packet in player.demux() for subtitle in packet.decode()]
    assert b"{" not in cue and b"an8" in cue


@given(
    st.lists(st.sampled_from(["a", "word,", "extraordinarily", "今日", "晴れ。"]), min_size=1, max_size=80),
    st.booleans(),
)
def test_cues_are_readable_and_lose_nothing(texts, spaced):
    cues = [
        block.split("\n")[2:] for block in transcript(texts, joiner=" " * spaced).render("srt").strip().split("\n\n")
    ]
    assert all(1 <= len(lines) <= 2 and max(map(columns, lines)) <= 42 for lines in cues)
    assert (" " * spaced).join(line for lines in cues for line in lines) == "Cori: " + (" " * spaced).join(texts)


def test_subtitles_show_text_that_was_corrected():
    result = transcript(["Good", "evening."])
    corrected = replace(result, segments=(replace(result.segments[0], text="Good morning, all."),))
    assert "Cori: Good morning, all." in corrected.render("srt")


def test_a_result_of_schema_1_opens_whole():
    path = ROOT / "tests/references/result-schema-1.json"

    def holds(now, stored):
        if isinstance(stored, dict):
            return all(holds(now[key], value) for key, value in stored.items())
        return (
            all(holds(*pair) for pair in zip(now, stored, strict=True)) if isinstance(stored, list) else now == stored
        )

    assert holds(Result.load(path).to_dict(), json.loads(path.read_bytes()))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("hello", "not JSON"),
        ("[]", "not an earmark result"),
        ('{"schema": 2}', "upgrade"),
        ('{"schema": 1}', "not a whole"),
        ('{"schema": 1, "source": null, "duration": 1, "turns": [{"start": "0"}]}', r"turns\[0\]\.start"),
    ],
)
def test_other_files_are_refused(content, message, tmp_path):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(ResultError, match=message):
        Result.load(tmp_path / "a.json")


def test_an_unknown_format_lists_the_known(tmp_path):
    with pytest.raises(OptionError, match="srt"):
        transcript(["a"]).save(tmp_path / "a.doc")
