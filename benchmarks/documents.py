"""Finding, exporting, editing and counting, as whole commands on made-up transcripts; and real subtitles."""

import random
import shutil
import time
from itertools import accumulate, product
from pathlib import Path

from harness import WORK, earmark, table

from earmark import Pipeline, Result, Segment, Speaker, Turn, Word
from earmark.archive.search_index import FILE_NAME, SETTLED
from earmark.cli.options import seconds as seconds_in

HOURS, DIFFERENT_HOURS = 3000, 30
SYLLABLES = [consonant + vowel for consonant, vowel in product("bdfgklmnprstvz", "aeiou")]
# Zipf's law over 60,000 words, of which the commonest are the shortest.
WORDS = [*SYLLABLES, *map("".join, product(SYLLABLES, repeat=2))]
WORDS += random.Random(0).sample([*map("".join, product(SYLLABLES, repeat=3))], 60_000 - len(WORDS))
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def made_up(seconds: float, seed: int) -> Result:
    """A talk of four people at about 160 words a minute. The first is the host of every talk."""
    chance, segments, now, speaker = random.Random(seed), [], 0.0, "S1"
    while now < seconds - 10:
        texts = chance.choices(WORDS, cum_weights=WEIGHTS, k=chance.randint(1, 24))
        texts[-1] += "."
        words = tuple(Word(now + n * 0.33, now + (n + 1) * 0.33, text, 0.9) for n, text in enumerate(texts))
        segments.append(Segment(now, words[-1].end, speaker, " ".join(texts), words))
        now = words[-1].end + chance.random()
        speaker = f"S{chance.randint(1, 4)}" if chance.random() < 0.4 else speaker
    names = ["Ada Host", f"Guest Number{seed}", None, None]
    speakers = tuple(Speaker(f"S{n}", name, person=name and name.lower()) for n, name in enumerate(names, 1))
    turns = tuple(Turn(each.start, each.end, each.speaker) for each in segments)
    return Result(source="talk.mp3", duration=seconds, speakers=speakers, turns=turns, segments=tuple(segments))


def cost(*arguments, runs: int = 1) -> list:
    usage = min((earmark(*arguments) for _ in range(runs)), key=lambda each: each.seconds)
    return [f"{usage.seconds:.2f}", f"{usage.seconds * usage.cores:.2f}", round(usage.megabytes)]


def finding(data: Path, peers: bool) -> None:
    shutil.rmtree(folder := WORK / "archive", ignore_errors=True)
    folder.mkdir(parents=True)
    talks = [made_up(3600, seed) for seed in range(DIFFERENT_HOURS)]
    contents = [talk.encode("json") for talk in talks]
    for number in range(HOURS):
        (folder / f"{number}.json").write_bytes(contents[number % DIFFERENT_HOURS])
    time.sleep(SETTLED)
    said = [word.text for word in next(each for each in talks[0].segments if len(each.words) > 20).words[:-1]]
    rare = max(said, key=WORDS.index)
    queries = {
        "a rare word": ["--text", rare],
        "a phrase": ["--text", " ".join(said[:4])],
        "a phrase of the three commonest words": ["--text", " ".join(WORDS[:3])],
        "a word that nobody says": ["--text", rare + "x"],
        "a rare word with --maybe": ["--text", rare, "--maybe"],
        "a surname and a word": ["--speaker", "number7", "--text", WORDS[200]],
        "the commonest word with --limit 100": ["--text", WORDS[0], "--limit", "100"],
        "all that a guest says in 100 hours": ["--speaker", "number7"],
    }
    rows = [["the first find, which builds the index", *cost("find", folder, "--text", rare)]]
    rows += [[f"find {name}", *cost("find", folder, *query, runs=3)] for name, query in queries.items()]
    rows += [["stats", *cost("stats", folder, runs=3)]]
    rows += [["edit --redact in one result", *cost("edit", folder / "1.json", "--redact", "1:00-1:10")]]
    (folder / "new.json").write_bytes(contents[0])
    rows += [["find after a new result", *cost("find", folder, "--text", rare)]]
    sizes = f"{HOURS * len(contents[0]) / 1e6:,.0f} MB, index {(folder / FILE_NAME).stat().st_size / 1e6:.0f} MB"
    table(f"{HOURS:,} hours: {sizes}", ["", "seconds", "CPU seconds", "MB"], rows)
    shutil.rmtree(folder)


def documents(data: Path, peers: bool) -> None:
    shutil.rmtree(folder := WORK / "documents", ignore_errors=True)
    commands = {
        **{f"export {format}": ["export", "-o", folder / f"out.{format}"] for format in ("txt", "md", "docx", "srt")},
        "export docx --anonymize": ["export", "-o", folder / "out.docx", "--anonymize"],
        "export a quote": ["export", "--start", "0:20", "--end", "0:50"],
        "stats": ["stats"],
        "stats, as a plot": ["stats", "-o", folder / "out.png"],
        "edit --replace, 1 word in 1,000": ["edit", "--replace", f"{WORDS[85]}=Name"],
        "edit --assign --merge --redact": ["edit", "--assign", "5-15=Bo", "--merge", "S2=S1", "--redact", "20-25"],
        "edit --replace, 1 word in 35": ["edit", "--replace", f"{WORDS[2]}="],
        "edit --undo": ["edit", "--undo"],
    }
    lengths, columns = {"5 minutes": 300, "1 hour": 3600, "10 hours": 36_000}, []
    for length in lengths.values():
        made_up(length, 1).save(path := folder / f"{length}.json")
        columns.append([cost(command, path, *options) for command, *options in commands.values()])
    rows = [[name, *(", ".join(map(str, c)) for c in cells)] for name, *cells in zip(commands, *columns, strict=True)]
    table("One result: seconds, CPU seconds, MB", ["", *lengths], rows)


def subtitles(data: Path, peers: bool) -> None:
    """Measures the cues of real speech, as SubRip without names."""
    pipeline, rows = Pipeline(), []
    meetings = [file for file in sorted(data.glob("meetings/*.flac")) if not file.name.startswith("trn")]
    for name, files in (("broadcasts", sorted(data.glob("real-talk/*.opus"))), ("meetings", meetings)):
        cues = []
        for block in "".join(pipeline.transcribe(file).render("srt") for file in files).strip().split("\n\n"):
            _, times, *lines = block.split("\n")
            start, end = (seconds_in(each) for each in times.replace(",", ".").split(" --> "))
            cues.append((end - start, sum(map(len, lines)) / (end - start), len(lines) == 2 and lines[1][0] == "-"))
        lengths, speeds, shared = zip(*cues, strict=True)
        too_fast = [100 * sum(speed > most for speed in speeds) / len(cues) for most in (20, 25)]
        rows.append([name, len(cues), sum(shared), f"{min(lengths):.2f}", f"{max(lengths):.2f}", *too_fast])
    table("Subtitles", ["", "cues", "shared", "shortest, s", "longest, s", "% over 20 a second", "% over 25"], rows)
