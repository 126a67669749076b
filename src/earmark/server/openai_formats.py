"""A result in each of OpenAI's response shapes."""

import math
import zlib
from collections.abc import Iterator
from itertools import count, product
from statistics import fmean
from string import ascii_uppercase
from typing import Any

from earmark.results.result import Result
from earmark.timeline import Segment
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
    return "".join(_spaced(result, segment) for segment in result.segments or ()).strip()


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
            "text": _spaced(result, segment),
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


def diarized(result: Result) -> dict[str, Any]:
    """Unnamed speakers are A, B and so on."""
    taken = {each.name for each in result.speakers or ()}
    letters = ("".join(each) for size in count(1) for each in product(ascii_uppercase, repeat=size))
    free = (label for label in letters if label not in taken)
    speakers = {each.id: (each.name or next(free), each.best_effort) for each in result.speakers or ()}
    segments = []
    for number, each in enumerate(result.segments or ()):
        label, doubt = speakers.get(each.speaker or "", ("A", None))
        said = {"start": each.start, "end": each.end, "text": _spaced(result, each), "speaker": label}
        segments.append({"type": "transcript.text.segment", "id": f"seg_{number}", **said, "best_effort": doubt})
    return {"task": "transcribe", "duration": result.duration, "segments": segments} | simple(result)


def events(result: Result, *, with_speakers: bool) -> Iterator[dict[str, Any]]:
    if with_speakers:
        yield from diarized(result)["segments"]
    else:
        for number, each in enumerate(result.segments or ()):
            yield {"type": "transcript.text.delta", "delta": _spaced(result, each) if number else each.text}
    yield {"type": "transcript.text.done", "text": text_of(result)}


def _spaced(result: Result, segment: Segment) -> str:
    """With the space that goes before it, in a script that has spaces."""
    return segment.text if result.language in UNSPACED and not segment.text.isascii() else f" {segment.text}"
