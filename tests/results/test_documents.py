import io
from dataclasses import replace

import docx
import pytest
from helpers import dialogue
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from earmark import OptionError, Speaker
from earmark.results.paragraphs import LONGEST, paragraphs

CALL = dialogue("S1: We found the", "S2: Yeah.", "S1: old tapes.", "S1: All of them.", 60, "S2: Where?", names=["Zoë"])


def paragraphs_in(content):
    return [each.text for each in docx.Document(io.BytesIO(content)).paragraphs]


def test_a_paragraph_a_turn_and_a_listener_splits_no_sentence():
    assert CALL.render("md").split("\n\n") == [
        "# show",
        "**Speakers:** Zoë, Speaker 2",
        "**Length:** 1:07",
        "---",
        "**Zoë** (0:00) We found the old tapes.",
        "**Speaker 2** (0:01) Yeah.",
        "**Zoë** (0:02) All of them.",
        "**Speaker 2** (1:03) Where?\n",
    ]
    assert CALL.text == "We found the Yeah. old tapes. All of them. Where?"


def test_word_holds_the_same_and_always_the_same_bytes():
    assert paragraphs_in(CALL.encode("docx"))[3] == "Zoë (0:00) We found the old tapes."
    bare = paragraphs_in(CALL.encode("docx", times=False))
    assert bare[:3] == ["show", "Speakers: Zoë, Speaker 2", "Zoë: We found the old tapes."]
    assert paragraphs_in(CALL.encode("docx", times=False, labels=False))[:2] == ["show", "We found the old tapes."]
    assert CALL.encode("docx") == CALL.encode("docx")
    with pytest.raises(OptionError, match="not text"):
        CALL.render("docx")


def test_a_long_turn_breaks_at_its_longest_pause():
    sentence = "S1: This sentence has about fifty letters in it, all told."
    found = paragraphs(dialogue(*[sentence] * 9, 1.5, *[sentence] * 12))
    assert [len(each.segments) for each in found] == [9, 12]


@given(st.lists(st.sampled_from(["S1: yes", "S2: Yeah.", "S3: and " + "so on " * 40, "S1: Done.", 1, 9]), max_size=30))
def test_paragraphs_lose_nothing_and_keep_each_speakers_order(lines):
    result = dialogue("S1: Hello", *lines)
    found = paragraphs(result)
    for id in ("S1", "S2", "S3"):
        own = [each for paragraph in found if paragraph.speaker == id for each in paragraph.segments]
        assert own == [each for each in result.segments if each.speaker == id]
    assert all(sum(len(each.text) for each in paragraph.segments) <= LONGEST for paragraph in found)


MARKUP = st.lists(st.sampled_from([*"\\`*_[]()<>!#:-+=~&;|. 1a", "[a]", "&amp;", "12345. "]), min_size=1).map("".join)


@given(MARKUP.map(str.strip).filter(bool))
def test_text_never_becomes_markdown(text):
    result = replace(CALL, segments=(replace(CALL.segments[0], text=text),))
    *_, opening, inline, _ = MarkdownIt().parse(result.render("md", times=False, labels=False))
    assert (opening.type, opening.level) == ("paragraph_open", 0)
    assert [(each.type, each.content) for each in inline.children] == [("text", text)]


def test_word_takes_characters_that_xml_does_not():
    result = replace(dialogue("S1: a\x00b\uffff <w:p/>"), source="\udcff.mp3", speakers=(Speaker("S1", "A\x0b&"),))
    assert paragraphs_in(result.encode("docx", times=False))[::2] == ["\ufffd", "A &: a b\ufffd <w:p/>"]
