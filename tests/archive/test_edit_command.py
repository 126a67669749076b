from dataclasses import replace

import pytest
from helpers import call, dialogue
from hypothesis import given
from hypothesis import strategies as st

import earmark
from earmark import Result, Span
from earmark.archive.carrying import carried_over
from earmark.results.edits import retexting_many
from earmark.results.history import History
from earmark.results.replacing import Replacements

TALK = dialogue("S1: Ted Crews is here.", "S2: Thank you, Ann.", "S3: The code is 1234 now.", names=["Ann Lee"])


@pytest.fixture
def saved(tmp_path):
    TALK.save(tmp_path / "a.json")
    return tmp_path / "a.json"


def said(path):
    return Result.load(path).render("txt", times=False).splitlines()


def replaced(result, rules):
    texts, _ = Replacements(rules).applied_to(result)
    return texts, Result.of(History.of(result).adding(lambda view: retexting_many(view, texts)).view)


def test_one_command_makes_every_kind_of_edit_says_so_and_is_undone(saved):
    edits = ["--replace", "Crews=Cruz", "--replace", "zebra=x", "--assign", "0:00.8-1.6=Bo", "--merge", "Speaker 3=ann"]
    done = call("edit", "a.json", *edits, "--redact", "00:00:04,000 --> 00:00:04,400", cwd=saved.parent)
    assert done.stderr.splitlines()[:5] == [
        'warning: nothing to replace for "zebra"',
        'a.json: gave 0:00.8-0:01.6 to a new speaker, Bo: "is here."',
        "a.json: merged S3 into S1 (Ann Lee)",
        'a.json: replaced "Crews" with "Cruz" in 1 place',
        'a.json: redacted 1 word in 0:04-0:04.4: "1234"',
    ]
    assert said(saved) == [
        "Ann Lee: Ted Cruz",
        "Bo: is here.",
        "S2: Thank you, Ann.",
        "Ann Lee: The code is [redacted] now.",
    ]
    assert [(word.start, word.end) for word in Result.load(saved).segments[0].words] == [(0, 0.4), (0.4, 0.8)]
    assert "undid 1 assignment, 1 name, 1 merge, 1 text change, 1 redaction" in call("edit", saved, "--undo").stderr
    assert Result.load(saved) == TALK


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give --replace"),
        (["--undo", "--replace", "a=b"], "--undo alone"),
        (["--undo"], "no edit to undo"),
        (["--replace", "missing.txt"], "is neither"),
        (["--replace", "a=b", "--replace", "a=c"], "already replaced"),
        (["--replace", "Ted=Ed", "--merge", "S9=S1"], "no speaker S9, only S1, S2, S3"),
        (["--merge", "S1=lee"], "into itself"),
        (["--merge", "S3=Nobody"], "no speaker Nobody"),
        (["--assign", "1-2"], "write --assign as in"),
        (["--assign", "1-2=S7"], "no speaker S7"),
        (["--redact", "2-1"], "must end after it starts"),
        (["--redact", "1:00-1:05"], "it ends at"),
        (["--redact", "2"], "not START-END"),
        (["a.json", "--redact", "1-2"], "take one file"),
    ],
)
def test_a_wrong_edit_changes_nothing(options, message, saved):
    before, done = saved.read_bytes(), call("edit", saved, *options)
    assert done.returncode and message in done.stderr and saved.read_bytes() == before


@pytest.mark.parametrize("options", [["--assign", "0-1=S1"], ["--replace", "Ted=Ted"]])
def test_an_edit_that_does_nothing_says_so(options, saved):
    before = saved.read_bytes()
    assert call("edit", saved, *options).stderr.endswith("nothing changed\n") and saved.read_bytes() == before


@pytest.mark.parametrize("wrong", [{"replace": [("a", "b")]}, {"redact": (1, 2)}, {"assign": [(1, 2)]}])
def test_python_refuses_an_edit_of_the_wrong_form(wrong, saved):
    with pytest.raises(earmark.OptionError, match=next(iter(wrong))):
        earmark.edit(saved, **wrong)


def test_a_redaction_holds_where_only_a_new_run_hears_words(saved):
    assert "redacted 0 words in 0:06-0:07" in call("edit", saved, "--redact", "6-7").stderr
    more = dialogue(*(f"{each.speaker}: {each.text}" for each in TALK.segments), 1.3, "S3: Five six.")
    assert History.load(saved).after_a_new_run(more).view.segments[3].text == "[redacted]"


def test_a_translation_does_not_take_a_redacted_results_place_unasked(saved):
    earmark.edit(saved, redact=[(4, 4.4)])
    history, translation = History.load(saved), replace(TALK, options={"translate": True}, speech=(Span(0, 5),))
    history = history.replayed(replace(history.machine, speech=translation.speech))
    with pytest.raises(earmark.ResultError, match="redactions of words in another language"):
        carried_over(history, translation, None, overwrite=False)
    assert carried_over(history, translation, None, overwrite=True).steps == history.steps


@pytest.mark.parametrize("options", [["--redact", "4-4.4"], ["--replace", "1234=[redacted]"]])
def test_whoever_redacts_is_told_what_to_share(options, saved):
    assert "share a new export" in call("edit", saved, *options).stderr


def test_a_span_may_run_to_the_end(saved):
    assert earmark.edit(saved, redact=[(4, float("inf"))]) == {saved: ['redacted 2 words in 0:04-0:07.8: "1234 now."']}


def test_undo_in_a_folder_takes_back_one_command_and_no_other_work(saved, tmp_path):
    dialogue("S1: Nothing here.").save(tmp_path / "b.json")
    dialogue("S1: Crews again.").save(tmp_path / "deep/c.json")
    earmark.edit(tmp_path / "b.json", replace={"here": "there"})
    assert list(earmark.edit(tmp_path, replace={"Crews": "Cruz"})) == [saved, tmp_path / "deep/c.json"]
    earmark.correct(saved, {"S2": "Bo"})
    assert len(earmark.edit(tmp_path, undo=True)) == 2
    assert said(saved)[:2] == ["Ann Lee: Ted Crews is here.", "Bo: Thank you, Ann."]
    assert said(tmp_path / "b.json") + said(tmp_path / "deep/c.json") == ["S1: Nothing there.", "S1: Crews again."]


def test_a_file_of_rules_as_windows_saves_it(saved, tmp_path):
    rules, text = tmp_path / "rules.txt", "# Names\r\nCrews = Cruz \r\n\r\nann=Zoe\u0308\r\n"
    rules.write_bytes(text.encode("utf-16"))
    assert "save it as UTF-8" in call("edit", saved, "--replace", rules).stderr
    rules.write_bytes(b"a=b\nCrews => Cruz\n")
    assert "line 2 of" in call("edit", saved, "--replace", rules).stderr
    rules.write_bytes(text.encode("utf-8-sig"))
    assert call("edit", saved, "--replace", rules).returncode == 0
    assert said(saved)[:2] == ["Ann Lee: Ted Cruz is here.", "S2: Thank you, Zoë."]


@pytest.mark.parametrize(
    ("lines", "rules", "expected"),
    [
        (["The cat's cats scatter. Cat!"], {"cat": "dog"}, "The dog's cats scatter. Dog!"),
        (["US and us"], {"US": "USA"}, "USA and us"),
        (["Don said don’t"], {"don": "Dawn"}, "Dawn said don’t"),
        (["a b"], {"a": "b", "b": "a"}, "b a"),
        (["Lee and Ann Lee"], {"Lee": "Ann Lee"}, "Ann Lee and Ann Lee"),
        (["in new", "york now"], {"new york": "NYC"}, "in NYC now"),
        (["Um, so it is, um, fine, um.", "Um."], {"um": ""}, "So it is, fine."),
        (["我们去背景。"], {"背景": "北京"}, "我们去北京。"),
        (["c++ (a.b)"], {"c++": "\\1", "a.b": "$&"}, "\\1 ($&)"),
    ],
)
def test_rules_replace_whole_words(lines, rules, expected):
    assert replaced(dialogue(*(f"S1: {line}" for line in lines)), rules)[1].text == expected


def test_hundreds_of_replacements_each_land_in_their_place():
    def talk(word):
        return dialogue(*(f"S{n % 2 + 1}: {n} {word} and {word}." for n in range(130)))

    assert replaced(talk("Crews"), {"Crews": "Cruz"})[1].render("txt") == talk("Cruz").render("txt")


PHRASES = st.lists(st.sampled_from(["a", "b", "cc", "a,", "d."]), min_size=1, max_size=5).map(" ".join)


@given(
    st.lists(st.tuples(st.sampled_from(["S1", "S2"]), PHRASES), min_size=1, max_size=5),
    st.dictionaries(st.sampled_from(["a", "b", "a b", "cc"]), st.sampled_from(["", "a", "x y", "b cc"]), min_size=1),
    st.sampled_from([0.08, 0.4]),
)
def test_the_overlay_gives_just_the_text_that_the_rules_ask_for(lines, rules, pace):
    result = dialogue(*(f"{speaker}: {text}" for speaker, text in lines), pace=pace)
    texts, new = replaced(result, rules)
    wanted = [(each.speaker, texts.get(n, each.text)) for n, each in enumerate(result.segments)]
    assert [(each.speaker, each.text) for each in new.segments] == [each for each in wanted if each[1]]
    starts = [word.start for segment in new.segments for word in segment.words]
    assert starts == sorted(starts)
