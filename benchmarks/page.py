"""The page in Chromium, with 3,000 recordings and with three hours; and names that follow an enrolment."""

import os
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import repeat
from pathlib import Path

import httpx
from documents import WORDS, made_up
from harness import HERE, WORK, megabytes, server, shows, table

from earmark import Pipeline, Result
from earmark.archive.editing import edit
from earmark.archive.search_index import SETTLED
from earmark.audio.source import load_mono
from earmark.audio.write import write_audio
from earmark.results.edits import retexting

RECORDINGS, MINUTES, DIFFERENT = 3000, 10, 30
LONG, EARLIER_EDITS = 3 * 3600, 300
RENAMED = 20  # recordings


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measured(process: int, name: str, work: Callable[[], object]) -> list:
    start, before = time.perf_counter(), cpu_seconds(process)
    work()
    return [name, f"{time.perf_counter() - start:.2f}", f"{cpu_seconds(process) - before:.2f}"]


def lay_out(folder: Path) -> None:
    talks = [made_up(MINUTES * 60, seed).encode("json") for seed in range(DIFFERENT)]
    for number in range(RECORDINGS - 1):
        content = talks[number % DIFFERENT].replace(b"talk.mp3", b"talk %d.mp3" % number)
        (folder / f"{number}.json").write_bytes(content)
    sound = load_mono(HERE.parent / "examples/interview.opus")[: 40 * 16000]
    write_audio(folder / "long.wav", repeat(sound, LONG // 40), 16000)
    replace(made_up(LONG, 1), source="long.wav").save(folder / "long.json")
    edit(folder / "long.json", *(partial(retexting, index=5 * n, text="Retyped.") for n in range(EARLIER_EDITS)))
    time.sleep(SETTLED)


def in_the_browser(folder: Path) -> None:
    from playwright.sync_api import sync_playwright

    lay_out(folder)
    with server(folder, "--preset", "lite") as (address, process), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)

        def shown(selector: str) -> None:
            page.wait_for_function("selector => document.querySelector(selector)", arg=selector)
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")  # it is painted

        def visit(place: str, selector: str) -> None:
            page.goto("about:blank")
            page.goto(f"{address}/#{place}")
            shown(selector)

        def saved(*keys: str) -> None:
            """The page says "Saving" from the last key on, until it has drawn the answer."""
            for key in keys:
                page.keyboard.press(key)
            page.wait_for_function("() => document.querySelector('.status').textContent === 'Saved'")
            shown(".word")

        def download() -> None:
            with page.expect_download():
                page.keyboard.press("Enter")

        row = partial(measured, process)
        rows = [row("the list, the first time, which builds the index", lambda: visit("", ".entry"))]
        rows += [row("the list", lambda: visit("", ".entry"))]
        rows += [row("filtering it", lambda: (page.fill("[type=search]", "long.wav"), shown("#jobs :only-child > a")))]
        long = page.get_attribute(".entry", "href")[1:]
        rare = max(Result.load(folder / "long.json").segments[-1].text.rstrip(".").split(), key=WORDS.index)
        for name, word in (("a common word", WORDS[0]), ("a rare word", rare)):
            rows += [row(f"searching for {name}", partial(visit, f"search?text={word}", ".hit"))]
        rows += [row("searching for a person", lambda: visit("search?speaker=Number7", ".hit"))]
        rows += [row("opening three hours", lambda: visit(long, ".word"))]
        rows += [row("opening them at a hit near the end", lambda: visit(f"{long}?t={LONG - 600}", ".word.now"))]
        for key in ("Space", "ArrowDown", "Enter", "x"):
            page.keyboard.press(key)
        rows += [row("saving a retyped sentence", lambda: saved("Enter"))]
        for key in ("ArrowDown", "s", "Z"):
            page.keyboard.press(key)
        rows += [row("giving a sentence to a new speaker", lambda: saved("Enter"))]
        rows += [row(f"undo, with {EARLIER_EDITS} earlier edits", lambda: saved("Control+z"))]
        page.click(".lanes .name[value=S3]")
        page.keyboard.type("S4")
        rows += [row("merging two speakers", lambda: saved("Enter"))]
        page.click("text=Download")
        rows += [row("downloading them as a Word document", download)]
        title = f"{RECORDINGS:,} recordings; the server's peak is {megabytes(process):.0f} MB"
    table(title, ["", "seconds", "the server's CPU seconds"], rows)


def renaming(data: Path, folder: Path) -> None:
    show = shows(data)["bed10"][3]
    result = Pipeline().diarize(show)
    for number in range(RENAMED):
        audio = Path(shutil.copy(show, folder / f"{number}{show.suffix}"))
        replace(result, source=audio.name).save(folder / f"{number}.json")
    with (
        server(folder, "--voices", folder / "voices.db", "--asr", "tiny") as (address, process),
        httpx.Client(base_url=f"{address}/api", timeout=600) as web,
    ):

        def name(speaker: str) -> None:
            job = web.get("jobs").json()[0]["id"]
            web.put(f"jobs/{job}/speakers/{speaker}", json={"name": f"Person {speaker}"}).raise_for_status()
            while web.get("activity").json()["renaming"]:
                time.sleep(0.1)
            assert Result.load(folder / f"{RENAMED - 1}.json").speaker(speaker).name

        rows = [measured(process, n, partial(name, s)) for n, s in (("the first", "S1"), ("a later one", "S2"))]
    table(f"An enrolment, until {RENAMED} recordings have the name", ["", "seconds", "the server's CPU seconds"], rows)


def page(data: Path, peers: bool) -> None:
    for part in (in_the_browser, partial(renaming, data)):
        shutil.rmtree(folder := WORK / "page", ignore_errors=True)
        folder.mkdir(parents=True)
        part(folder)
        shutil.rmtree(folder)
