import re
from dataclasses import replace
from itertools import pairwise

from helpers import dialogue
from hypothesis import given
from hypothesis import strategies as st

from earmark import Speaker
from earmark.cli.options import seconds


def cues_of(result, **options):
    blocks = [block.split("\n") for block in result.render("srt", **options).strip().split("\n\n")]
    return [(*map(seconds, times.replace(",", ".").split(" --> ")), lines) for _, times, *lines in blocks]


def test_a_short_reply_uses_the_pause_after_it():
    ((start, end, lines),) = cues_of(dialogue(1, "S1: Yeah.", pace=0.25))
    assert (start, lines) == (1, ["Yeah."]) and end - start > 0.83


def test_a_quick_exchange_shares_a_cue():
    result = dialogue(
        "S1: Are you coming?", "S2: Yeah.", "S1: Then we should all leave before it gets dark.", pace=0.25
    )
    assert cues_of(result)[0][2] == ["-Are you coming?", "-Yeah."]
    assert "<v S1>-Are you coming?</v>\n<v S2>-Yeah.</v>" in result.render("vtt")


def test_viewers_see_names_but_no_ids_and_no_doubts():
    result = dialogue("S1: Hello.", 3, "S1: Again.", 3, "S2: Hi.")
    result = replace(result, speakers=(Speaker("S1", "Ann", best_effort="loud music"), Speaker("S2")))
    assert [lines for *_, lines in cues_of(result)] == [["Ann: Hello."], ["Again."], ["-Hi."]]
    assert [lines for *_, lines in cues_of(result, labels=False)] == [["Hello."], ["Again."], ["Hi."]]
    assert "<v" not in result.render("vtt", labels=False)


LINES = ["S1: Yeah.", "S2: No.", "S3: Right, so", "S1: I think that we could try the other one first.", 0.2, 4]


@given(st.lists(st.sampled_from(LINES), max_size=25), st.sampled_from([0.15, 0.3, 0.6]))
def test_cues_keep_to_the_guide_and_lose_nothing(lines, pace):
    result = dialogue("S1: Hello.", *lines, pace=pace)
    cues = cues_of(result)
    assert all(0.83 <= end - start <= 7.001 and len(lines) <= 2 for start, end, lines in cues)
    assert all(after[0] - before[1] >= 0.08 for before, after in pairwise(cues))
    assert re.findall(r"\w+", " ".join(" ".join(lines) for *_, lines in cues)) == re.findall(r"\w+", result.text)
