"""The page in a browser: correcting words, speakers and people."""

import threading
from dataclasses import replace

import httpx
import pytest
from helpers import VOICES, drop, until
from playwright.sync_api import expect

import earmark
from earmark.archive.editing import correct
from earmark.progress import report

JOHN = VOICES / "John/1.opus"


def open_recording(page, address, name="a.wav"):
    page.goto(address)
    page.locator(".entry", has_text=name).click()
    expect(page.locator(".word").first).to_be_visible()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def answer(page, name):
    page.get_by_label("Name", exact=True).fill(name)
    page.keyboard.press("Enter")


def samples(voices):
    return {person.name: len(person.samples) for person in voices.people()}


def lanes(page):
    return page.locator(".lanes .name")


def choose(page, person, action):
    page.get_by_role("button", name=f"Change {person}").click()
    page.get_by_role("menuitem", name=action).click()


@pytest.fixture
def slow_enrolment(monkeypatch):
    """No sample is cut until the event is set."""
    from earmark.enrolment import voices

    release, cut = threading.Event(), voices.as_sample

    def held(*arguments, **options):
        while not release.wait(0.01):
            report("Telling voices apart", 1, 1)
        return cut(*arguments, **options)

    monkeypatch.setattr(voices, "as_sample", held)
    yield release
    release.set()


def test_correcting_by_keyboard_alone(page, serve, shelve, transcript):
    segments = [
        replace(s, words=tuple(replace(w, probability=0.2 if w.text == "thousands" else 0.9) for w in s.words))
        for s in transcript.segments
    ]
    path = shelve("a.wav", segments=tuple(segments))
    open_recording(page, serve())
    expect(page.locator(".doubtful")).to_have_text(["thousands"])
    press(page, "n", "Enter")
    page.keyboard.type("many <u>hundreds")
    press(page, "Enter")
    expect(page.locator(".word", has_text="<u>hundreds")).to_be_visible()
    expect(page.locator(".doubtful")).to_have_count(0)
    assert "have many <u>hundreds of hours" in earmark.Result.load(path).render("txt")

    press(page, "ArrowDown", "ArrowRight", "Shift+ArrowRight", "s")
    expect(page.locator("dialog q")).to_have_text("what makes")
    answer(page, "Guest")
    expect(page.locator(".paragraph", has_text="Guest").locator("p")).to_have_text("what makes")
    lanes(page).filter(has_text="Guest").press("Enter")
    answer(page, "S2")
    expect(lanes(page)).to_have_text(["Unknown S1", "Guest"])
    assert [s.speaker for s in earmark.Result.load(path).segments if s.text == "what makes"] == ["S2"]

    page.reload()
    expect(lanes(page)).to_have_count(2)
    press(page, "Control+z", "Control+z", "Control+z")
    expect(page.locator(".doubtful")).to_have_text(["thousands"])
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    assert earmark.Result.load(path).segments == tuple(segments)


def test_typed_text_outlives_a_failure_to_save(page, serve, shelve):
    path = shelve("a.wav")
    open_recording(page, serve())
    page.route("**/edits", lambda route: route.abort())
    page.locator(".word", has_text="thousands").dispatch_event("dblclick")  # two clicks come too slowly under load
    page.keyboard.type("dozens")
    press(page, "Enter")
    assert "have dozens of" in page.get_by_label("Your text").input_value()
    page.unroute("**/edits")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".word", has_text="dozens")).to_be_visible()
    assert "have dozens of" in earmark.Result.load(path).render("txt")


def test_another_speakers_name_moves_one_paragraph(page, serve, shelve, voices):
    shelve("a.wav")
    before = samples(voices)
    open_recording(page, serve(voices.path))
    names = page.locator(".transcript .name")
    expect(names).to_have_text(["Cori", "John"] * 3)
    names.first.click()
    answer(page, "cori")
    expect(page.locator(".status")).to_have_text("Saved")
    expect(lanes(page)).to_have_text(["Cori", "John"])
    names.first.click()
    answer(page, "john")
    expect(names).to_have_text(["John", "Cori", "John", "Cori", "John"])
    assert samples(voices) == before


def test_a_wrong_name_leaves_no_sample_and_naming_goes_on(page, serve, shelve, nobody):
    shelve("a.wav")
    other = shelve("b.wav")
    open_recording(page, serve(nobody.path))
    for name in ("Wrong", "Also wrong"):
        lanes(page).last.click()
        answer(page, name)
        expect(lanes(page).last).to_have_text(name)
        assert samples(nobody) == {name: 1}
        until(lambda name=name: earmark.Result.load(other).speakers[1].name == name)
    lanes(page).last.click()
    page.get_by_role("button", name="Leave unknown").click()
    expect(lanes(page).last).to_have_text("Unknown S2")
    assert samples(nobody) == {}
    until(lambda: earmark.Result.load(other).speakers[1].name is None)
    nobody.enroll("John", JOHN)
    expect(lanes(page).last).to_have_text("John")


def test_a_refusal_keeps_the_dialog_and_forces_only_what_it_refused(page, serve, shelve, voices):
    shelve("a.wav")
    before = samples(voices)
    open_recording(page, serve(voices.path))
    lanes(page).last.click()
    answer(page, "Jon")
    expect(page.locator("dialog .note")).to_contain_text("sounds like John")
    expect(page.get_by_role("button", name="Enrol anyway")).to_be_visible()
    expect(page.get_by_label("Name", exact=True)).to_have_value("Jon")
    page.keyboard.type("ny")
    expect(page.get_by_role("button", name="Enrol anyway")).to_be_hidden()
    press(page, "Escape")

    page.get_by_role("link", name="People").click()
    choose(page, "Cori", "Rename")
    answer(page, "John")
    expect(page.locator("dialog .note")).to_contain_text("someone else's name")
    expect(page.get_by_label("Name", exact=True)).to_have_value("John")
    assert samples(voices) == before


def test_cancel_during_a_save_leaves_nothing(page, serve, shelve, nobody, slow_enrolment):
    path = shelve("a.wav")
    open_recording(page, serve(nobody.path))
    lanes(page).last.click()
    answer(page, "John")
    page.get_by_role("button", name="Cancel").click()
    slow_enrolment.set()
    expect(page.locator("#toast")).to_contain_text("Nothing was changed")
    expect(lanes(page).last).to_have_text("Unknown S2")
    assert samples(nobody) == {} and b"John" not in path.read_bytes()


def test_enrolling_goes_ahead_of_transcripts_and_outlives_a_reload(page, serve, nobody, stuck, slow_enrolment):
    address = serve(nobody.path, queue=8)
    for _ in range(8):
        httpx.post(f"{address}/api/jobs", content=JOHN.read_bytes()).raise_for_status()
    page.goto(f"{address}/#people")
    for name, ending in (("Cancelled", page.get_by_role("button", name="Cancel").click), ("John", page.reload)):
        page.get_by_role("button", name="Add a person").click()
        drop(page, {"john.opus": JOHN.read_bytes()}, "dialog .drop")
        answer(page, name)
        page.wait_for_function("() => document.querySelector('dialog progress').value > 0.9")
        ending()
    expect(page.locator("#enrolments .task")).to_contain_text(["Enrolling John"])
    slow_enrolment.set()
    expect(page.locator(".person h2")).to_have_text(["John"])
    assert samples(nobody) == {"John": 1} and len(httpx.get(f"{address}/api/jobs").json()) == 8

    page.get_by_role("button", name="Play john.opus").click()
    page.get_by_role("button", name="Stop john.opus").click()
    expect(page.get_by_role("button", name="Play john.opus")).to_be_visible()


def test_merging_warns_and_is_undone_and_erasing_tells_of_names_set_by_hand(page, serve, shelve, voices):
    correct(path := shelve("a.wav"), {"S1": "Cori"}, voices=voices.path)
    before = samples(voices)
    page.goto(serve(voices.path) + "/#people")
    choose(page, "Cori", "Merge")
    into = page.get_by_label("They are the same person as")
    expect(into).to_have_value("")
    expect(page.locator("dialog")).to_contain_text("Cori leaves this list")
    into.select_option(label="John")
    page.locator("dialog").get_by_role("button", name="Merge", exact=True).click()
    page.get_by_role("button", name="Merge anyway").click()
    expect(page.locator(".person h2")).to_have_text(["John"])
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".person h2")).to_have_text(["Cori", "John"])
    assert samples(voices) == before

    expect(page.locator(".person").first).to_contain_text("in 1 recording")
    choose(page, "Cori", "Erase")
    expect(page.get_by_label("where it was set by hand")).to_be_checked()
    page.locator("dialog").get_by_role("button", name="Erase").click()
    expect(page.locator(".person h2")).to_have_text(["John"])
    assert b"Cori" not in path.read_bytes()


def test_a_recurring_voice_is_named_everywhere(page, serve, shelve, nobody):
    shelve("a.wav"), shelve("b.wav")
    page.goto(serve(nobody.path) + "/#people")
    expect(page.locator("#unknown .task")).to_have_count(2)
    page.get_by_role("button", name="Name this voice").first.click()
    answer(page, "Host")
    expect(page.locator(".person .places a")).to_have_count(2)
    expect(page.locator("#unknown .task")).to_have_count(1)
