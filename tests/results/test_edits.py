import json
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark import Result, ResultError, Segment, Span, Speaker, Turn, Word
from earmark.results.edits import assigning, merging, naming, redacting, rejecting, retexting, unnaming
from earmark.results.history import History
from earmark.results.words import spaced_words

TALK = [("A", "Good evening to the the listeners."), ("B", "My name is Corey Smith."), ("A", "Call five five one now.")]


def heard(talk=TALK, ids=None, shift=0.0, joiner=" "):
    """A word every 0.4 s, and a line every 4 s. Another model has other ids, and its words are `shift` late."""
    ids = ids or {"A": "S1", "B": "S2"}
    turns, segments = [], []
    for line, (who, text) in enumerate(talk):
        texts = text.split()
        times = [round(1 + 4 * line + 0.4 * n + shift, 3) for n in range(len(texts) + 1)]
        words = tuple(Word(times[n], times[n + 1], each, 0.5) for n, each in enumerate(texts))
        turns.append(Turn(0.9 + 4 * line, round(times[-1] - shift + 0.1, 3), ids[who]))
        segments.append(Segment(times[0], times[-1], ids[who], joiner.join(texts), words))
    speakers = tuple(map(Speaker, dict.fromkeys(turn.speaker for turn in turns)))
    return Result(source="a.wav", duration=20, speakers=speakers, turns=tuple(turns), segments=tuple(segments))


def said(view):
    return [(view.label(each.speaker), each.text) for each in view.segments]


def saved(history):
    return History.from_dict(json.loads(history.encode()))


@pytest.mark.parametrize("shift", [-0.3, 0, 0.3])
def test_edits_mean_the_same_for_another_model(shift):
    history = History.of(heard()).adding(
        lambda view: retexting(view, 1, "My name is Cori Smith."),
        lambda view: retexting(view, 0, "Good evening to the listeners."),
        lambda view: redacting(view, Span(9.4, 10.6)),
        lambda view: naming(view, "S2", "Cori"),
    )
    other = [TALK[0], ("B", "My aim is Core E Smith."), ("A", "Call 551 now.")]
    if not shift:
        assert [text for _, text in said(history.view)] == [
            "Good evening to the listeners.", "My name is Cori Smith.", "Call [redacted] now.",
        ]  # fmt: skip
        assert history.view.segments[1].words[3] == Word(6.2, 6.6, "Cori", 1.0)
    again = saved(history).after_a_new_run(heard(other, {"A": "S2", "B": "S1"}, shift)).view
    assert said(again)[:2] == [("S2", "Good evening to the listeners."), ("Cori", "My aim is Cori Smith.")]
    assert "551" not in again.segments[2].text and "[redacted]" in again.segments[2].text


@pytest.mark.parametrize("shift", [-1.5, -0.25, 0.25, 1.5])
def test_a_redaction_hides_its_words_and_no_neighbour_wherever_another_run_times_them(shift):
    history = History.of(heard()).adding(lambda view: redacting(view, Span(6.2, 6.6)))
    texts = [text for _, text in said(saved(history).after_a_new_run(heard(shift=shift)).view)]
    assert "Corey" not in texts[1] and (abs(shift) > 1 or texts[1] == "My name is [redacted] Smith.")


def test_a_word_that_takes_no_time_is_redacted_at_the_edge_of_a_span():
    segment = Segment(1, 2, None, "Pin 1234", (Word(1, 2, "Pin", 0.5), Word(2, 2, "1234", 0.5)))
    history = History.of(Result(source=None, duration=3, segments=(segment,)))
    assert history.adding(lambda view: redacting(view, Span(1, 2))).view.segments[0].text == "[redacted]"


def test_a_named_voice_is_taken_out_of_a_speaker_that_swallowed_it():
    history = History.of(heard()).adding(lambda view: naming(view, "S2", "Cori"))
    view = history.after_a_new_run(heard(ids={"A": "S1", "B": "S1"})).view
    assert [label for label, _ in said(view)] == ["S1", "Cori", "S1"] == [view.label(t.speaker) for t in view.turns]


def test_someone_heard_only_during_anothers_turn_does_not_get_their_name():
    machine = heard()
    machine = replace(
        machine, speakers=(*machine.speakers, Speaker("S3")), turns=(*machine.turns, Turn(10, 10.5, "S3"))
    )
    history = History.of(machine).adding(lambda view: naming(view, "S1", "Ada"))
    assert [each.name for each in history.view.speakers] == ["Ada", None, None]


def test_assigning_splits_a_segment_and_merging_keeps_a_name():
    history = History.of(heard()).adding(lambda view: assigning(view, Span(1, 1.8), None))
    assert said(history.view)[:2] == [("S3", "Good evening"), ("S1", "to the the listeners.")]
    history = history.adding(lambda view: naming(view, "S3", "Ada"), lambda view: merging(view, "S3", "S2"))
    assert [label for label, _ in said(history.view)] == ["Ada", "S1", "Ada", "S1"]
    assert [each.id for each in history.view.speakers] == ["S2", "S1"] and saved(history) == history


def test_a_rejected_name_goes_and_another_may_come():
    def machine(name):
        return replace(heard(), speakers=(Speaker("S1"), Speaker("S2", name, 0.95)))

    history = History.of(machine("Ada")).adding(lambda view: rejecting(view, "S2"))
    assert [history.replayed(machine(name)).view.label("S2") for name in ("Ada", "Bo")] == ["S2", "Bo"]
    assert history.adding(lambda view: unnaming(view, "S2")).view.label("S2") == "Ada"


def test_text_without_spaces_keeps_its_word_times():
    history = History.of(heard([("A", "今日 は 晴れ です。")], joiner="")).adding(
        lambda v: retexting(v, 0, "今日は雨です。")
    )
    (segment,) = history.view.segments
    assert segment.text == "今日は雨です。" and [word.start for word in segment.words] == [1, 1.4, 1.8, 2.2]


TEXT = st.lists(st.sampled_from(["the", "The", "five", "now.", "Smith", "x", "?", "今日"]), max_size=8).map(" ".join)


@given(st.lists(st.tuples(st.integers(0, 2), TEXT), min_size=1, max_size=4))
def test_any_text_comes_out_as_typed_with_usable_times_and_can_be_undone(changes):
    history = History.of(machine := heard())
    for index, text in changes:
        if index >= len(history.view.segments):
            continue
        expected = [each.text for each in history.view.segments]
        expected[index : index + 1] = [text] * bool(text)
        history = saved(history.adding(lambda view: retexting(view, index, text)))  # noqa: B023
        assert [each.text for each in history.view.segments] == expected
        times = [time for s in history.view.segments for w in spaced_words(s) for time in (w.start, w.end)]
        assert times == sorted(times) and history.replayed().view == history.view
    assert Result.of(history.replayed(steps=()).view) == machine


@pytest.mark.parametrize("with_history", [False, True])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda c: c["segments"][1].update(text="My name is Cori Smith."), [("S2", "My name is Cori Smith.")]),
        (lambda c: c.update(json.loads(json.dumps(c).replace("Corey", "Cori"))), [("S2", "My name is Cori Smith.")]),
        (lambda c: c["segments"][1].update(speaker="S1"), [("S1", TALK[1][1])]),
        (lambda c: c["segments"][1].update(speaker="Ada"), [("Ada", TALK[1][1])]),
        (lambda c: c["speakers"][1].update(name="Ada"), [("Ada", TALK[1][1])]),
        (lambda c: c["turns"][1].update(speaker="S1"), [("S1", TALK[1][1])]),
        (lambda c: c["segments"].pop(1), []),
    ],
)
def test_a_change_by_hand_becomes_an_edit(change, expected, with_history):
    history = History.of(heard()).adding(lambda view: retexting(view, 0, "Hello.") * with_history)
    content = json.loads(history.encode())
    change(content)
    loaded = History.from_dict(content)
    for view in (loaded.view, saved(loaded).after_a_new_run(heard(shift=0.1)).view):
        assert said(view)[1:-1] == expected and not loaded.fragile
    if expected:
        assert [word.start for word in loaded.view.segments[1].words] == [5, 5.4, 5.8, 6.2, 6.6]


@pytest.mark.parametrize(
    ("labels", "expected", "edits"),
    [
        ({"S1": "Ada"}, ["Ada", "S2", "Ada"], 1),
        ({"S1": "S2"}, ["S2", "S2", "S2"], 1),
        ({"S1": "Ada", "S2": "Ada"}, ["Ada", "Ada", "Ada"], 2),
        ({"S1": "S2", "S2": "S1"}, ["S2", "S1", "S2"], 6),
    ],
)
def test_an_id_that_is_replaced_throughout_is_one_edit(labels, expected, edits):
    text = re.sub(r'(?<=")S\d(?=")', lambda id: labels.get(id[0], id[0]), heard().render("json"))
    loaded = History.from_dict(json.loads(text))
    assert [label for label, _ in said(loaded.view)] == expected and len(loaded.edits) == edits
    assert sorted(map(loaded.view.label, (each.id for each in loaded.view.speakers))) == sorted(set(expected))
    assert said(saved(loaded).after_a_new_run(heard(shift=0.1)).view) == said(loaded.view)


def test_a_speaker_keeps_their_name_when_anothers_id_is_replaced_with_theirs():
    text = replace(heard(), speakers=(Speaker("S1", "Ada"), Speaker("S2"))).render("json").replace('"S2"', '"S1"')
    assert History.from_dict(json.loads(text)).view.speakers == (Speaker("S1", "Ada"),)


def test_a_segment_that_is_added_by_hand_needs_no_words():
    content = heard().to_dict()
    content["segments"].append({"start": 14, "end": 15, "speaker": "Bo", "text": "Good night."})
    assert said(saved(History.from_dict(content)).after_a_new_run(heard(shift=0.1)).view)[3] == ("Bo", "Good night.")
    content["segments"][3]["end"] = 13
    with pytest.raises(ResultError, match="impossible time"):
        History.from_dict(content)


def test_an_export_holds_no_redacted_word_and_still_carries_its_edits():
    history = History.of(heard()).adding(lambda v: redacting(v, Span(6.2, 7)), lambda v: naming(v, "S1", "Ada"))
    exported = Result.of(history.view).render("json")
    assert "Corey" not in exported and "Corey" in history.encode().decode()
    again = History.from_dict(json.loads(exported)).after_a_new_run(heard(shift=0.05))
    assert said(again.view) == said(history.view)


@pytest.mark.parametrize("time", [float("nan"), -5, 1e300])
def test_an_impossible_time_is_refused(time):
    content = heard().to_dict()
    content["segments"][0]["words"][0]["start"] = time
    with pytest.raises(ResultError, match="impossible time"):
        Result.from_dict(content)


def with_a_reply(shift=0.0):
    """S2 says "Oh yeah." while S1 says "to the"."""
    talk = heard([*TALK[:2], ("C", TALK[2][1])], {"A": "S1", "B": "S2", "C": "S3"}, shift)
    words = (Word(1.8 + shift, 2.2 + shift, "Oh", 0.5), Word(2.2 + shift, 2.6, "yeah.", 0.5))
    reply = Segment(words[0].start, 2.6, "S2", "Oh yeah.", words)
    turns, segments = (
        (talk.turns[0], Turn(1.7, 2.7, "S2"), *talk.turns[1:]),
        (talk.segments[0], reply, *talk.segments[1:]),
    )
    return replace(talk, turns=turns, segments=segments).rounded()


@pytest.mark.parametrize("with_history", [False, True])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda c: c["segments"][1].update(speaker="Ada"), [("S1", TALK[0][1]), ("Ada", "Oh yeah.")]),
        (lambda c: c["segments"][0].update(speaker="Ada"), [("Ada", TALK[0][1]), ("S2", "Oh yeah.")]),
        (lambda c: c["turns"][1].update(speaker="Ada"), [("S1", TALK[0][1]), ("Ada", "Oh yeah.")]),
        (lambda c: c["turns"][0].update(speaker="Ada"), [("Ada", TALK[0][1]), ("S2", "Oh yeah.")]),
        (lambda c: c["segments"][1].update(text="No way."), [("S1", TALK[0][1]), ("S2", "No way.")]),
        (lambda c: c["segments"][1].update(text="No way.", words=[]), [("S1", TALK[0][1]), ("S2", "No way.")]),
        (lambda c: c["segments"].pop(1), [("S1", TALK[0][1])]),
        (lambda c: c["segments"].pop(0), [("S2", "Oh yeah.")]),
        (
            lambda c: c["segments"].insert(2, {"start": 2.7, "end": 3.2, "speaker": "S2", "text": "Hi."}),
            [("S1", TALK[0][1]), ("S2", "Oh yeah."), ("S2", "Hi.")],
        ),
    ],
)
def test_a_change_by_hand_spares_whoever_speaks_meanwhile(change, expected, with_history):
    history = History.of(with_a_reply()).adding(lambda view: retexting(view, 3, "Call now.") * with_history)
    content = json.loads(history.encode())
    change(content)
    loaded = History.from_dict(content)
    assert said(loaded.view)[:-2] == said(saved(loaded).after_a_new_run(with_a_reply(0.05)).view)[:-2] == expected


def test_an_edit_of_one_sentence_spares_whoever_speaks_meanwhile_also_in_an_export():
    history = History.of(with_a_reply()).adding(lambda view: assigning(view, Span(1.8, 2.6), "S3"))
    export = History.from_dict(history.view.to_dict())
    for view in (history.view, *(each.after_a_new_run(with_a_reply(0.05)).view for each in (saved(history), export))):
        assert said(view)[:2] == [("S1", TALK[0][1]), ("S3", "Oh yeah.")] and view.turns[0] == heard().turns[0]
