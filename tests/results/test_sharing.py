import base64
import io
import json
import re
import zipfile
import zlib
from dataclasses import replace

import pytest
from helpers import call, dialogue

import earmark
from earmark import NearMiss, Result, Span, Speaker
from earmark.results.formats import WRITERS

TALK = replace(
    dialogue(
        "S1: I am Zoë Müller from Acme.", "S2: Thanks, Zoe. Is it Muller's or Quentin's?", source="/x/zoe tape.mp3"
    ),
    speakers=(Speaker("S1", "Zoë Müller", 0.9, "personid"), Speaker("S2", maybe=NearMiss("Quentin", "otherid", 0.4))),
    options={"task": "transcribe", "prompt": "Zoë Müller, Acme"},
    warnings=("zoe tape.mp3 is cut short",),
)


def everything_in(path):
    """A file's text, with what is zipped or sealed in it."""
    if path.suffix == ".docx":
        with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as parts:
            return "".join(parts.read(name).decode() for name in parts.namelist() if name.endswith(".xml"))
    text = path.read_text("utf-8")
    if path.suffix != ".json":
        return text
    content = json.loads(text)
    return zlib.decompress(base64.b64decode(content.pop("seal"))).decode() + json.dumps(content, ensure_ascii=False)


@pytest.fixture
def saved(tmp_path):
    TALK.save(tmp_path / "in/zoe/zoe tape.json")
    return tmp_path / "in/zoe/zoe tape.json"


def test_no_format_and_no_file_name_keeps_a_name(saved, tmp_path):
    earmark.edit(saved, replace={"Zoe": "Zoë"})  # so that it has a history
    files = earmark.export(tmp_path / "in", list(WRITERS), tmp_path / "out", anonymize=True)
    assert len(files) == len(WRITERS)
    for path in files:
        text = str(path.relative_to(tmp_path)) + everything_in(path)
        assert not re.search(r"\bzo[eë\\]|m(u|ü|\\u00fc)ller|quentin|personid|otherid|\btape\b", text, re.I), path
    assert (
        Result.load(files[1]).text
        == "I am [Speaker 1] from Acme. Thanks, [Speaker 1]. Is it [Speaker 1]'s or [name]'s?"
    )


@pytest.mark.parametrize(
    ("names", "said", "expected"),
    [
        (["Cori", "John"], "Corey met Jon. Care for a core?", "[name] met [name]. Care for a core?"),
        ([], "I am Bo.", "I am Bo."),
        (["Will Green"], "Will will buy green tea.", "[Speaker 1] will buy green tea."),
        (["Ann Lee", "Bo Lee"], "Dr Lee and bo lee", "Dr [name] and [Speaker 2]"),
        (["Иван Петров"], "Спасибо Ивану Петрову", "Спасибо [name] [name]"),
        (["王小明"], "我是王小明。小明好", "我是[Speaker 1]。[Speaker 1]好"),
        (["王小明", "김민수"], "王先生好 김 선생님 王国", "[Speaker 1]好 [Speaker 2]님 王国"),
        (["Al Gore", "Mai Le"], "Thanks, Al. Ms. Le, le chat.", "Thanks, [Speaker 1]. Ms. [Speaker 2], le chat."),
        (["Andy Watt", "Tim"], "And what? What time? Time, Andi.", "And what? What time? Time, [name]."),
        (["Ann O'Brien"], "Anns OBrien annobrien@x.org", "[name] [Speaker 1] [Speaker 1]@x.org"),
        (["محمد", "राम"], "قال لمحمد रामजी आराम", "قال [name] [name] आराम"),
        (["สมชาย"], "คุณสมชาย สมัคร ขาย", "คุณ[Speaker 1] สมัคร ขาย"),
        (["Caller 12"], "Caller 12 is 12.", "[Speaker 1] is 12."),
    ],
)
def test_names_as_they_are_really_written(names, said, expected):
    result = dialogue(f"S1: {said}", "S2: Yes", names=names)
    assert result.render("txt", anonymize=True, times=False).splitlines()[0] == f"S1: {expected}"


@pytest.mark.parametrize("how", [{"redact": [(2.0, 2.4)]}, {"replace": {"acme": "[redacted]"}}])
def test_redacted_words_are_in_no_export_and_not_in_the_index(how, saved, tmp_path):
    earmark.export(saved, list(WRITERS), saved.parent)
    assert earmark.find(tmp_path / "in", text="acme")
    earmark.edit(saved, **how)
    copies = earmark.export(saved, list(WRITERS), tmp_path / "out")
    for path in [*copies, *(each for each in saved.parent.iterdir() if each != saved)]:
        assert "acme" not in everything_in(path).lower(), path
    assert b"acme" not in (tmp_path / "in/.earmark-search.db").read_bytes().lower()
    assert "from [redacted]" in Result.load(tmp_path / "out/zoe tape.json").text


def test_an_export_without_names_stays_so_when_it_follows_an_edit(saved):
    shared = saved.with_suffix(".txt")
    assert call("export", saved, "--anonymize", "--no-times", "--end", "2.4", "-o", shared).returncode == 0
    earmark.edit(saved, replace={"Acme": "Apex"})
    assert shared.read_text("utf-8") == "S1: I am [Speaker 1] from Apex.\n"


def test_an_export_follows_though_its_result_was_changed_by_hand(saved):
    call("export", saved, "-o", saved.with_suffix(".srt"))
    call("stats", saved, "-o", saved.with_suffix(".txt"))
    saved.write_bytes(saved.read_bytes().replace(b"Thanks", b"Cheers"))
    assert "tape.txt was made by another command" in call("edit", saved, "--redact", "2-2.4").stderr
    assert "Cheers" in (text := saved.with_suffix(".srt").read_text("utf-8")) and "Acme" not in text


@pytest.mark.parametrize("command", [["export"], ["stats"], ["find", "--text", "from"]])
def test_no_export_or_report_takes_the_place_of_a_saved_result(command, saved, tmp_path):
    TALK.save(other := tmp_path / "other.json")
    earmark.edit(saved, replace={"Acme": "Apex"})
    before, done = saved.read_bytes(), call(*command, other, "-o", saved)
    assert done.returncode == 1 and "is a saved result" in done.stderr and saved.read_bytes() == before
    assert [call(*command, other, "-o", tmp_path / "new.json").returncode for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    "result",
    [
        replace(TALK, segments=None),
        replace(TALK, segments=None, turns=None),
        replace(TALK, segments=None, turns=None, speakers=None, speech=(Span(1, 2),)),
        replace(TALK, turns=None, speakers=None, segments=tuple(replace(s, speaker=None) for s in TALK.segments)),
        replace(TALK, segments=(), turns=(), speakers=()),
    ],
    ids=["turns", "a clip", "speech", "no speakers", "silence"],
)
def test_every_kind_of_result_takes_every_option(result):
    for format in WRITERS:
        content = result.encode(format, start=1, end=3, anonymize=True, times=False, labels=False)
        assert b"zoe tape" not in content
    assert Result.from_dict(json.loads(result.render("json", start=1, end=3, anonymize=True))).duration == 3


def test_speakers_with_one_name_are_one_person():
    result = dialogue("S1: Hi, Bo.", "S2: Hi.", "S3: Bye.", names=["Ann", "Bo", "Bo"])
    assert "**Speakers:** Ann, Bo\n" in result.render("md")
    assert result.render("txt", anonymize=True, times=False) == "S1: Hi, [Speaker 2].\nS2: Hi.\nS2: Bye.\n"


def test_exports_into_a_folder_among_the_results_are_not_exported_again(saved):
    first, second = (earmark.export(saved.parent, "json", saved.parent / "copies") for _ in range(2))
    assert first == second == [saved.parent / "copies" / saved.name]


def test_a_quote_keeps_the_recordings_times(saved):
    quoted = call("export", saved, "--start", "0:02", "--end", "3.2").stdout
    assert quoted == "[00:00:02.000 - 00:00:02.400] Zoë Müller: Acme.\n[00:00:02.400 - 00:00:03.200] S2: Thanks, Zoe.\n"
    assert "**Excerpt:** 0:02 to 0:03" in TALK.render("md", start=2, end=3.2)
    assert "Quentin's" not in TALK.render("json", start=2, end=3.2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--start", "5", "--end", "4"], "end must come after"),
        (["--start", "9:00"], "it ends at"),
        (["--format", "srt", "--no-times"], "cannot do without times"),
        (["-o", "call.pdf"], "cannot write a .pdf file"),
        (["-o", "call.docx", "--format", "txt"], "would not be a Word document"),
        (["-o", "zoe tape.json", "--anonymize"], "is the input"),
    ],
)
def test_a_wrong_export_writes_nothing(options, message, saved):
    done = call("export", saved, *options, cwd=saved.parent)
    assert done.returncode and message in done.stderr
    assert list(saved.parent.iterdir()) == [saved] and Result.load(saved) == TALK


def test_excel_reads_a_csv_file_as_utf_8(saved, tmp_path):
    call("export", saved, "-o", tmp_path / "a.csv")
    call("find", saved, "--text", "acme", "-o", tmp_path / "b.csv")
    call("stats", saved, "-o", tmp_path / "c.csv")
    assert [(tmp_path / f"{name}.csv").read_bytes()[:3] for name in "abc"] == [b"\xef\xbb\xbf"] * 3
    assert call("export", saved, "--format", "csv").stdout.startswith("start,")
