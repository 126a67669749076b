import shutil
from dataclasses import replace

import pytest
from helpers import INTERVIEW, VOICES
from playwright.sync_api import expect, sync_playwright

import earmark
from earmark.timeline import shifted

NAME = "<b>Zoë</b>"
expect.set_options(timeout=60_000)


@pytest.fixture
def page():
    """Fails on any script error, and on any request to another machine."""
    chromium = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, faults = browser.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on(
            "request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "file:", "blob:")) or faults.append(sent)
        )
        yield page
        browser.close()
        assert not faults


def test_from_a_dropped_file_to_a_name_and_a_download(page, serve, tmp_path):
    voices = earmark.Voices(tmp_path / "voices.db")
    page.goto(serve(voices.path))
    expect(page.get_by_role("button", name="Choose a file")).to_be_visible()
    dropped = page.evaluate_handle(
        "bytes => { const d = new DataTransfer();"
        "d.items.add(new File([new Uint8Array(bytes)], '<i>.opus')); return d }",
        list(INTERVIEW.read_bytes()),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    expect(page.locator("progress")).to_be_visible()
    expect(page.locator(".lane-labels .name")).to_have_text(["Unknown S1", "Unknown S2", "♪ Music"])
    expect(page.locator("h1")).to_have_text("<i>.opus")

    page.locator(".word", has_text="thousands").click()
    assert 12.5 < page.locator("audio").evaluate("audio => audio.currentTime") < 17
    expect(page.locator(".sentence.now")).to_contain_text("So what makes")  # it plays on from there
    page.locator(".transcript").press("Space")
    page.locator(".track").press("Home")
    for key in ("ArrowDown", "ArrowRight"):
        page.locator(".transcript").press(key)
    expect(page.locator(".word.now")).to_have_text("back")

    page.locator(".lane-labels button").first.press("Enter")
    page.keyboard.type(NAME)
    page.keyboard.press("Enter")
    expect(page.locator(".transcript .name").first).to_have_text(NAME)
    assert [person.name for person in voices.people()] == [NAME]
    page.locator(".lane-labels button").last.click()
    page.keyboard.type(NAME)
    page.keyboard.press("Enter")
    expect(page.locator("#naming-problem")).to_contain_text(f"unlike the other samples of {NAME}")
    page.keyboard.press("Escape")

    page.get_by_label("Format").select_option("txt")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert f"{NAME}: Welcome back" in download.value.path().read_text("utf-8")

    page.get_by_role("link", name="People").click()
    page.get_by_role("button", name="Add a person").click()
    page.locator("#question").get_by_label("Name").fill("John")
    page.get_by_label("A clip of them alone").set_input_files(VOICES / "John/1.opus")
    page.get_by_role("button", name="Enrol", exact=True).click()
    expect(page.locator(".person h2")).to_have_text([NAME, "John"])
    page.locator("#jobs a").click()
    expect(page.locator(".lane-labels button")).to_have_text([NAME, "John"])
    assert page.locator("b, i").count() == 0
    page.get_by_role("link", name="People").click()
    page.get_by_role("button", name="Erase John").click()
    page.keyboard.press("Enter")
    expect(page.locator(".person h2")).to_have_text([NAME])


def test_the_page_asks_for_a_token(page, serve):
    page.goto(serve(token="long; enough"))
    page.get_by_label("Token", exact=True).fill("long; enough")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Choose a file")).to_be_visible()


def test_an_exported_file_of_three_hours(page, transcript, tmp_path):
    name, sly = "a #1 100%.opus", "</script><b>Zoë</b><!--"
    shutil.copy(INTERVIEW, tmp_path / name)
    turns, segments = (
        [shifted(s, 41.0 * n) for n in range(264) for s in own] for own in (transcript.turns, transcript.segments)
    )
    speakers = (earmark.Speaker("S1", sly, 0.95, best_effort="matched under loud music"), earmark.Speaker("S2"))
    long = replace(transcript, source=f"far/{name}", duration=10824, speakers=speakers, turns=turns, segments=segments)
    long.save(tmp_path / "show.html")
    page.goto((tmp_path / "show.html").as_uri())
    expect(page.locator(".lane-labels .name").first).to_have_text(f"{sly}best effort")
    expect(page.locator(".notes")).to_contain_text("matched under loud music")
    page.locator(".word", has_text="thousands").first.click()
    expect(page.locator(".sentence.now")).to_contain_text("So what makes")
    assert page.locator(".sentence").count() == len(segments) and page.locator(".word").count() < 2000
    assert page.locator("b, dialog").count() == 0
