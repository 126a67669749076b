"""The page in a browser: from an upload to a download, and what happens when something goes wrong."""

import re
import shutil
from contextlib import suppress
from dataclasses import replace
from functools import partial

import av
import httpx
import pytest
from helpers import INTERVIEW, VOICES, drop, plays, until, write_media
from playwright.sync_api import expect

import earmark
from earmark.timeline import shifted

JOHN = VOICES / "John/1.opus"


def test_from_a_dropped_file_to_a_name_and_a_download(page, serve, nobody, clip, downloads, tmp_path):
    name, audio = "<b>Zoë</b>", write_media(tmp_path / "clip.wav", clip)
    page.goto(serve(nobody.path))
    expect(page.get_by_role("button", name="Choose files")).to_be_visible()
    drop(page, {"<i>.wav": audio.read_bytes()})
    expect(page.locator(".lanes .name")).to_have_text(["Unknown S1", "Unknown S2"])
    expect(page.locator("h1")).to_have_text("<i>.wav")
    page.locator(".word", has_text="Thank").click()
    plays(page, after=2)

    page.locator(".lanes .name").last.press("Enter")
    page.keyboard.type(name)
    page.keyboard.press("Enter")
    expect(page.locator(".transcript .name").last).to_have_text(name)
    assert [person.name for person in nobody.people()] == [name] and page.locator("main b, main i").count() == 0

    def is_saved(content):
        with suppress(FileNotFoundError):  # the browser renames a file when it is whole
            return any(content in each.read_bytes() for each in downloads.iterdir())

    for label, content in [("Plain text", f"{name}: Thank you".encode()), ("The audio", audio.read_bytes())]:
        page.get_by_role("button", name="Download").click()
        page.get_by_role("menuitem", name=re.compile(f"^{label}")).click()
        until(partial(is_saved, content))
    page.get_by_role("link", name="Recordings").click()
    expect(page.locator(".entry")).to_contain_text(re.compile(r"Zoë.*\d{4}0:06"))  # its date and length


def test_a_hit_plays_from_there(page, serve, shelve, voices):
    shelve("a.wav"), shelve("b.wav")
    page.goto(serve(voices.path) + "/#people")
    john = page.locator(".person", has_text="John")
    expect(john.locator(".places a")).to_have_text(["b.wav", "a.wav"])
    john.get_by_role("link", name="All that they say").click()
    expect(page.locator(".hits h2")).to_have_count(2)
    page.keyboard.type("thousands of")
    expect(page.locator(".hit mark")).to_have_text(["thousands of"] * 2)
    page.locator(".hit").last.click()
    expect(page.locator("h1")).to_have_text("b.wav")
    plays(page, after=9)
    page.go_back()
    expect(page.get_by_label("Words")).to_have_value("thousands of")


def test_progress_outlives_a_failed_poll_and_cancel_spares_a_result(page, serve, stuck):
    job = httpx.post((address := serve()) + "/api/jobs?name=a.opus", content=JOHN.read_bytes()).json()
    page.goto(address)
    expect(page.locator(".meter")).to_contain_text("Finding speech · 6%")
    page.route("**/api/activity", lambda route: route.abort())
    expect(page.locator("#offline")).to_be_visible()
    stuck.set()
    until(lambda: httpx.get(f"{address}/api/jobs/{job['id']}").json()["state"] == "done")
    page.get_by_role("button", name="Cancel a.opus").click()
    expect(page.locator("#toast")).to_contain_text("had just finished, so it is kept")
    page.unroute("**/api/activity")
    expect(page.locator(".entry .title")).to_have_text("a.opus")
    expect(page.locator("#offline")).to_be_hidden()


def test_more_files_than_the_queue_holds(page, serve, stuck):
    page.goto(serve(queue=2, max_upload=0.1))
    expect(page.get_by_role("button", name="Choose files")).to_be_visible()
    files = {"large.wav": bytes(100_001), "notes.txt": b"words"} | {f"{n}.opus": JOHN.read_bytes() for n in range(4)}
    drop(page, files)
    expect(page.locator(".task", has_text="2.opus")).to_contain_text("keep this page open")
    stuck.set()
    expect(page.locator(".entry")).to_have_count(4)
    expect(page.locator(".task")).to_have_text([re.compile("notes.txt.*not audio"), re.compile("large.wav.*limit")])


def test_a_video_with_ac3_sound_is_heard_or_the_export_says_why_not(page, serve, shelve, interview, tmp_path):
    (tmp_path / "audio").mkdir()
    sound = write_media(tmp_path / "sound.ac3", interview, rate=32000, codec="ac3")
    with av.open(sound) as source, av.open(tmp_path / "audio/film.mp4", "w") as film:
        picture = film.add_stream("libx264", 1, width=16, height=16)
        track = film.add_stream_from_template(source.streams.audio[0])
        film.mux([*picture.encode(av.VideoFrame(16, 16, "yuv420p")), *picture.encode(None)])
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = track
            film.mux(packet)
    earmark.Result.load(shelve("film.mp4")).save(tmp_path / "audio/film.html")
    page.goto((tmp_path / "audio/film.html").as_uri())
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".viewer > .note")).to_contain_text("this browser cannot play it")

    page.goto(serve())
    page.locator(".entry").click()
    page.get_by_role("button", name="Play").click()
    plays(page, after=0)
    assert httpx.get(page.locator("audio").evaluate("audio => audio.currentSrc")).content.startswith(b"fLaC")
    assert page.locator("audio").evaluate("audio => audio.webkitAudioDecodedByteCount") != 0


def test_a_recording_that_is_gone(page, serve, shelve, tmp_path):
    first, second = shelve("a.wav"), shelve("b.wav")
    (tmp_path / "audio/a.wav").unlink()
    page.goto(address := serve())
    ids = {job["name"]: job["id"] for job in httpx.get(f"{address}/api/jobs").json()}
    page.get_by_role("link", name="b.wav").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("dialog")).to_contain_text("The recording itself stays where it is")
    page.locator("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator(".entry .title")).to_have_text(["a.wav"])
    assert not second.exists() and (tmp_path / "audio/b.wav").exists()

    page.get_by_role("link", name="a.wav").click()
    expect(page.locator(".viewer > .note")).to_contain_text("has moved")
    page.evaluate("id => location.hash = id", ids["b.wav"])
    expect(page.locator("h1")).to_have_text("This recording is not here")
    assert page.locator(".transcript").count() == 0

    page.go_back()
    page.get_by_role("button", name="Download").click()
    page.route("**/api/activity", lambda route: route.abort())  # so that the page does not learn of it first
    first.unlink()
    page.get_by_role("menuitem", name="Plain text").click()
    expect(page.locator("#toast")).to_contain_text("no such recording")


def test_the_token_on_another_address(page, serve, shelve, monkeypatch):
    """All of 127/8 is this machine, so the server is told that only 127.0.0.1 is."""
    monkeypatch.setattr("earmark.server.app.is_loopback", lambda host: host == "127.0.0.1")
    with pytest.raises(earmark.OptionError, match="needs --token"):
        serve(host="127.0.0.2")
    shelve("a.wav")
    page.goto(address := serve(host="127.0.0.2", token="long; enough"))
    page.get_by_label("Token").fill("a wrong one")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert").last).to_have_text("That is not this server's token.")
    page.keyboard.press("Escape")
    page.get_by_label("Token").fill("long; enough")
    page.keyboard.press("Enter")
    page.locator(".entry").click()
    page.get_by_role("button", name="Play").click()
    plays(page, after=0)
    job = page.url.replace("/#", "/api/jobs/")
    for url in (f"{job}/audio", f"{job}/edits", f"{address}/api/search?text=a", f"{address}/api/activity"):
        assert httpx.get(url).status_code == 401
        assert httpx.get(url, headers={"Authorization": "Bearer long; enough", "Host": "nas.local"}).status_code == 200


def test_nothing_is_cut_on_a_phone(page, serve, shelve):
    title, name = "Board meeting of the harbour trust, second session.wav", "Wolfeschlegelsteinhausen Featherstonehaugh"
    shelve(title, speakers=(earmark.Speaker("S1", name, 0.99), earmark.Speaker("S2")))
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(serve())
    faults = """selector => [...document.querySelectorAll(selector)].flatMap((element) => {
        const range = new Range(), text = element.firstChild;
        return [...text.data.matchAll(/\\S+/g)].filter((word) => {
            range.setStart(text, word.index), range.setEnd(text, word.index + word[0].length);
            return range.getClientRects().length > 1 || range.getBoundingClientRect().right > innerWidth;
        }).map((word) => word[0]) })"""
    expect(page.locator(".entry .title")).to_have_text(title)
    assert page.evaluate(faults, ".title bdi") == []
    page.locator(".entry").click()
    expect(page.locator(".lanes .name").first).to_have_text(name)
    assert page.evaluate(faults, "h1 bdi, .name bdi") == []
    assert page.locator(".track").first.bounding_box()["width"] > 280
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_an_exported_file_of_three_hours(page, transcript, tmp_path):
    name, sly = "a #1 100%.opus", "</script><b>Zoë</b><!--"
    turns, segments = (
        [shifted(s, 41.0 * n) for n in range(264) for s in own] for own in (transcript.turns, transcript.segments)
    )
    speakers = (earmark.Speaker("S1", sly, 0.95, best_effort="matched under loud music"), earmark.Speaker("S2"))
    long = replace(transcript, source=f"far/{name}", duration=10824, speakers=speakers, turns=turns, segments=segments)
    long.save(tmp_path / "show.html")
    page.goto((tmp_path / "show.html").as_uri())
    expect(page.locator(".viewer > .note")).to_contain_text(f"To listen, it needs {name} in the same folder")

    shutil.copy(INTERVIEW, tmp_path / name)
    page.reload()
    expect(page.locator(".lanes .name").first).to_have_text(f"{sly}best effort")
    expect(page.locator(".notes")).to_contain_text("matched under loud music")
    page.locator(".word", has_text="thousands").first.click()
    plays(page, after=12)
    assert page.locator(".sentence").count() == len(segments) and page.locator(".word").count() < 2000
    assert page.locator("b, dialog").count() == 0
