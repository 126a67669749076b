"""Measures accuracy, speed and peak memory beside the peers, and prints Markdown tables."""

import argparse
from functools import partial
from pathlib import Path

import accuracy
import boundaries
import costs
import documents
import languages
import live
import live_names
import live_words
import names
import page
import saved_results
import stems
import turns
import wide
import words

PARTS = {
    "turns": turns.turns,
    "turns-speed": turns.turns_speed,
    "turns-serial": turns.serial_share,
    "words": words.words,
    "words-footprint": words.footprint,
    "languages": languages.errors,
    "bilingual": languages.bilingual,
    "boundaries": boundaries.boundaries,
    "names": names.names,
    "stems": stems.stems,
    "mix-or-stem": stems.mix_or_stem,
    "results": saved_results.results,
    "find": documents.finding,
    "documents": documents.documents,
    "subtitles": documents.subtitles,
    "live": live.live,
    "live-strangers": live_names.strangers,
    "live-delays": live_words.delays,
    "live-streams": live_words.many,
    "live-socket": live_words.by_socket,
    "live-errors": live_words.errors,
    "live-numbers": live_words.numbers,
    "server": live.clients,
    "page": page.page,
    "wide": wide.wide,
    "vad": costs.vad,
    "startup": costs.startup,
}
ON_REQUEST = {
    "live-ten-hours": live.ten_hours,
    "vocabulary": words.vocabulary,
    "words-speed": partial(words.words, part=slice(2, 3)),
    "words-base": partial(words.words, whisper="base"),
    "words-small": partial(words.words, whisper="small"),
    "ten-hours": costs.ten_hours,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as docs/benchmarks.md says")
    parser.add_argument("--only", nargs="+", choices=[*PARTS, *ON_REQUEST], default=list(PARTS))
    parser.add_argument("--no-peers", action="store_true", help="leave the peers out of turns and words")
    parser.add_argument("--plot", type=Path, help="draw turns and words against the music level, in this PNG file")
    arguments = parser.parse_args()
    if arguments.plot and not {"turns", "words"} <= set(arguments.only):
        parser.error("--plot needs turns and words")
    errors = {part: (PARTS | ON_REQUEST)[part](arguments.data, not arguments.no_peers) for part in arguments.only}
    if arguments.plot:
        accuracy.plot(errors, arguments.plot)
