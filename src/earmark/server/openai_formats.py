"""A result in each of OpenAI's response shapes."""

import math
import zlib
from collections import defaultdict
from collections.abc import Mapping
from itertools import count, product
from statistics import fmean
from string import ascii_uppercase
from typing import Any

from earmark.results.result import Result
from earmark.timeline import Segment, Speaker
from earmark.transcription.tokens import UNSPACED

# verbose_json gives a language by its name.
_NAMES = """af afrikaans, am amharic, ar arabic, as assamese, az azerbaijani, ba bashkir, be belarusian, bg bulgarian,
bn bengali, bo tibetan, br breton, bs bosnian, ca catalan, cs czech, cy welsh, da danish, de german, el greek,
en english, es spanish, et estonian, eu basque, fa persian, fi finnish, fo faroese, fr french, gl galician, gu gujarati,
ha hausa, haw hawaiian, he hebrew, hi hindi, hr croatian, ht haitian creole, hu hungarian, hy armenian, id indonesian,
is icelandic, it italian, ja japanese, jw javanese, ka georgian, kk kazakh, km khmer, kn kannada, ko korean, la latin,
lb luxembourgish, ln lingala, lo lao, lt lithuanian, lv latvian, mg malagasy, mi maori, mk macedonian, ml malayalam,
mn mongolian, mr marathi, ms malay, mt maltese, my myanmar, ne nepali, nl dutch, nn nynorsk, no norwegian, oc occitan,
pa punjabi, pl polish, ps pashto, pt portuguese, ro romanian, ru russian, sa sanskrit, sd sindhi, si sinhala, sk slovak,
sl slovenian, sn shona, so somali, sq albanian, sr serbian, su sundanese, sv swedish, sw swahili, ta tamil, te telugu,
tg tajik, th thai, tk turkmen, tl tagalog, tr turkish, tt tatar, uk ukrainian, ur urdu, uz uzbek, vi vietnamese,
yi yiddish, yo yoruba, yue cantonese, zh chinese"""
LANGUAGES = dict(entry.split(maxsplit=1) for entry in _NAMES.split(","))


def text_of(result: Result) -> str:
    return "".join(_spaced(segment) for segment in result.segments or ()).strip()


def simple(result: Result) -> dict[str, Any]:
    return {"text": text_of(result), "usage": {"type": "duration", "seconds": math.ceil(result.duration)}}


def verbose(result: Result, task: str, granularities: set[str]) -> dict[str, Any]:
    def described(number: int, segment: Segment) -> dict[str, Any]:
        text = segment.text.encode()
        return {
            "id": number,
            "seek": 0,
            "start": segment.start,
            "end": segment.end,
            "text": _spaced(segment),
            "tokens": [],
            "temperature": 0.0,
            "avg_logprob": fmean(math.log(max(word.probability, 1e-3)) for word in segment.words),
            "compression_ratio": len(text) / len(zlib.compress(text)),
            "no_speech_prob": 0.0,  # Whisper is given only speech
        }

    segments, language = result.segments or (), "en" if task == "translate" else result.language or ""
    content = {"task": task, "language": LANGUAGES.get(language, language), "duration": result.duration}
    if "segment" in granularities:
        content["segments"] = [described(*each) for each in enumerate(segments)]
    if "word" in granularities:
        content["words"] = [{"word": w.text, "start": w.start, "end": w.end} for each in segments for w in each.words]
    return content | simple(result)


class Events:
    """Describes one result's segments, which must be given in order. Unnamed speakers are A, B and so on."""

    def __init__(self, names: Mapping[str, str]) -> None:
        """`names` gives what to call each known person."""
        letters = ("".join(each) for size in count(1) for each in product(ascii_uppercase, repeat=size))
        free = (label for label in letters if label not in names.values())
        self._names, self._numbers = names, count()
        self._letters: dict[str | None, str] = defaultdict(free.__next__)

    def segment(self, segment: Segment, speaker: Speaker | None) -> dict[str, Any]:
        name = self._names.get(speaker.name, speaker.name) if speaker and speaker.name else None
        return {
            "type": "transcript.text.segment",
            "id": f"seg_{next(self._numbers)}",
            "start": segment.start,
            "end": segment.end,
            "text": _spaced(segment),
            "speaker": name or self._letters[segment.speaker],
            "best_effort": speaker and speaker.best_effort,
        }

    def delta(self, segment: Segment) -> dict[str, Any]:
        return {"type": "transcript.text.delta", "delta": _spaced(segment) if next(self._numbers) else segment.text}


def diarized(result: Result, events: Events) -> dict[str, Any]:
    speakers = {each.id: each for each in result.speakers or ()}
    segments = [events.segment(each, speakers.get(each.speaker or "")) for each in result.segments or ()]
    return {"task": "transcribe", "duration": result.duration, "segments": segments} | simple(result)


def done(result: Result) -> dict[str, Any]:
    return {"type": "transcript.text.done", "text": text_of(result)}


def _spaced(segment: Segment) -> str:
    """Returns its text with the space that goes before it, in a script that has spaces."""
    return segment.text if segment.language in UNSPACED and not segment.text.isascii() else f" {segment.text}"
