"""Any sequence of commands on one results folder, with a stand-in for the models that is as fickle as real ones."""

import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from earmark import Result, Segment, Span, Speaker, Turn, Word
from earmark.archive.editing import correct, edit, undo
from earmark.archive.job import Job, process
from earmark.archive.plan import plan_folder
from earmark.engine import Setup
from earmark.files import sha256_of
from earmark.pipeline.request import DetectSpeech, Diarize, Identify, Transcribe
from earmark.results.content import Provenance
from earmark.results.edits import redacting, retexting

LINES = ["Good evening to you all.", "Thank you for having me.", "The code is seven seven nine.", "That is all now."]
REQUESTS = [Transcribe(), Transcribe(prompt="a"), Transcribe(diarize=False), Transcribe(end=8.0), Diarize()]
REQUESTS += [Diarize(keep_singing=True), Identify(), DetectSpeech()]
KNOWN = [None, *(SimpleNamespace(names=(n,), ids=(None,), by_id={}, fingerprint=lambda n=n: n) for n in ("Ada", "Bo"))]


class Models:
    """Two people take turns. The other preset swaps their ids, and its times are later."""

    def __init__(self, setup):
        self.setup = setup

    def run(self, request, path, voices):
        ids, late = (["S1", "S2"], 0) if self.setup.preset == "lite" else (["S2", "S1"], 0.06)
        turns, segments = [], []
        for line, text in enumerate(LINES[: 2 if request.end else 4]):
            start = 4 * line + 1 + late
            words = [Word(start + n / 2, start + n / 2 + 0.4, each, 0.5) for n, each in enumerate(text.split())]
            turns.append(Turn(start, words[-1].end, ids[line % 2]))
            segments.append(Segment(start, words[-1].end, ids[line % 2] if voices else None, text, tuple(words)))
        result = Result(
            source=str(path), duration=request.end or 17, options=request.provenance(self.setup),
            audio=Provenance(sha256=sha256_of(path)), speech=tuple(Span(t.start, t.end) for t in turns),
            speakers=tuple(map(Speaker, ids)) if voices else None,
            turns=tuple(turns) if voices and request.task != "identify" else None,
            segments=tuple(segments) if request.task == "transcribe" else None,
        ).rounded()  # fmt: skip
        return self.rename(result, path, voices) if voices else result

    def rename(self, result, path, voices):
        first, *others = result.speakers
        return replace(result, speakers=(Speaker(first.id, *voices.names), *others))


class Folder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        for name in ("one", "two"):
            (self.root / name).mkdir()
            (self.root / name / "a.wav").write_text(name)
        self.path, self.export = self.root / "out/a.wav.json", self.root / "out/a.wav.txt"
        self.truths = [{}]  # what people have said, after each step that can be undone
        self.named = self.export_is_mine = False
        assert self.process("one", Transcribe(), "lite", None).status == "done"

    def teardown(self):
        shutil.rmtree(self.root)

    def process(self, folder, request, preset, known):
        (item,) = plan_folder([str(self.root / folder / "a.wav")], ["json", "txt"], self.root / "out", print)
        job = Job(request, Setup(preset=preset), known if "voice" in request.roles else None)
        return process(job, Models(job.setup), item)

    def note(self, before, **truth):
        if Result.load(self.path) != before:
            self.truths.append(self.truths[-1] | truth)

    @rule(
        folder=st.sampled_from(["one", "one", "one", "two"]),
        request=st.sampled_from(REQUESTS[:2] * 2 + REQUESTS),
        preset=st.sampled_from(["lite", "standard"]),
        known=st.sampled_from(KNOWN),
    )
    def run(self, folder, request, preset, known):
        outcome = self.process(folder, request, preset, known)
        if folder == "one" and request in REQUESTS[:2]:
            assert outcome.status != "failed", outcome  # no edit blocks a run
        assert outcome.status != "failed" or "--overwrite" in outcome.messages[0]
        self.named |= outcome.status != "failed" and known is not None

    @rule(name=st.sampled_from(["Cy", "Di"]))
    def name_the_guest(self, name):
        before = Result.load(self.path)
        correct(self.path, {before.segments[1].speaker: name})
        self.note(before, guest=name)

    @rule(text=st.sampled_from(["Good morning to you all.", "Good evening, everyone."]), by_hand=st.booleans())
    def change_the_text(self, text, by_hand):
        before = Result.load(self.path)
        if by_hand:
            content = json.loads(self.path.read_bytes())
            content["segments"][0]["text"] = text
            self.path.write_text(json.dumps(content, indent=2))
            edit(self.path, lambda view: retexting(view, 3, view.segments[3].text))  # which changes nothing
        else:
            edit(self.path, lambda view: retexting(view, 0, text))
        self.note(before, text=text)

    @precondition(lambda self: "secret" not in self.truths[-1])
    @rule()
    def redact(self):
        before = Result.load(self.path)
        edit(self.path, lambda view: redacting(view, Span(10.5, 12)))
        self.note(before, secret=True)

    @precondition(lambda self: len(self.truths) > 1)
    @rule()
    def take_back(self):
        undo(self.path)
        self.truths.pop()

    @rule()
    def edit_the_export(self):
        self.export.write_text("mine")
        self.export_is_mine = True

    @invariant()
    def nothing_is_lost(self):
        result, truth = Result.load(self.path), self.truths[-1]
        assert result.audio.sha256 == sha256_of(self.root / "one/a.wav")
        code = "The code is [redacted]" if "secret" in truth else LINES[2]
        assert [each.text for each in result.segments] == [truth.get("text", LINES[0]), LINES[1], code, LINES[3]]
        host, guest = (result.speaker(each.speaker).name for each in result.segments[2:])
        assert guest == truth.get("guest") and (host is not None) == self.named
        assert (self.export.read_text() == "mine") == self.export_is_mine


Folder.TestCase.settings = settings(max_examples=40, stateful_step_count=15)
TestFolder = Folder.TestCase
