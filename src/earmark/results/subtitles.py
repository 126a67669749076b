"""SubRip and WebVTT."""

import html
from collections.abc import Iterator, Mapping
from itertools import groupby

from earmark.results.content import Content
from earmark.results.cues import Cue, Piece, cues_for
from earmark.results.export_options import ExportOptions
from earmark.results.rows import clock, one_line, rows
from earmark.results.words import spaced_words

PHRASE = 2.0  # seconds; where people talk at once, their words take turns in runs of about this length

# SubRip has no escapes, and players act on HTML tags and ASS codes in it; these look alike and are inert.
_INERT = str.maketrans("<>{}\\", "‹›｛｝＼")


def srt(result: Content, options: ExportOptions) -> str:
    """Shows a name when its speaker takes over. An id means nothing to a viewer, so it is never shown."""
    names: dict[str | None, str] = {each.id: one_line(each.name) for each in result.speakers or () if each.name}
    return "".join(
        f"{number}\n{clock(cue.start, ',')} --> {clock(cue.end, ',')}\n"
        + "\n".join(line for _, line in cue.lines).translate(_INERT)
        + "\n\n"
        for number, cue in enumerate(_cues(result, names, options), 1)
    )


def vtt(result: Content, options: ExportOptions) -> str:
    """Speakers are in voice tags, and doubts about their names in comments. Players show neither."""

    def escaped(text: str) -> str:
        return html.escape(one_line(text), quote=False)

    voices = {each.id: escaped(each.name or each.id).strip() for each in result.speakers or () if options.labels}
    doubts = [
        f"NOTE {voices[each.id]}: {escaped(each.best_effort)}" for each in result.speakers or () if each.best_effort
    ]
    blocks = ["WEBVTT", *doubts]
    for cue in _cues(result, {}, options):
        turns = [
            (id, "\n".join(escaped(line) for _, line in own)) for id, own in groupby(cue.lines, lambda line: line[0])
        ]
        closing = "</v>" * (len(turns) > 1)
        texts = [f"<v {voice}>{text}{closing}" if (voice := voices.get(id or "")) else text for id, text in turns]
        blocks.append("\n".join([f"{clock(cue.start)} --> {clock(cue.end)}", *texts]))
    return "\n\n".join(blocks) + "\n\n"


def _cues(result: Content, names: Mapping[str | None, str], options: ExportOptions) -> list[Cue]:
    if result.segments is None:  # the cues mark turns or speech, so their times stay exact
        return [
            Cue(r.start, r.end, ((r.speaker, (options.labels and r.label.strip()) or "speech"),)) for r in rows(result)
        ]
    pieces: list[Piece] = []
    for phrase in sorted(_phrases(result), key=lambda phrase: phrase[0]):
        first, *rest = phrase[1]
        before = pieces[-1].speaker if pieces else None
        if first.speaker != before and first.speaker in names:
            pieces.append(Piece(first.start, first.start, f" {names[first.speaker]}:", first.speaker, is_label=True))
            first = Piece(first.start, first.end, f" {first.text.lstrip()}", first.speaker)
        elif first.speaker != before and before in names:  # or these words would pass for the named person's
            first = Piece(first.start, first.end, f" -{first.text.lstrip()}", first.speaker)
        pieces += [first, *rest]
    return cues_for(pieces, result.duration)


def _phrases(result: Content) -> Iterator[tuple[float, list[Piece]]]:
    """Yields runs of words, each after a time to sort it by. One speaker's words always stay in their order."""
    latest: dict[str | None, float] = {}
    for segment in result.segments or ():
        words = [Piece(w.start, w.end, one_line(w.text), segment.speaker) for w in spaced_words(segment)]
        visible = (word for word in words if word.text.strip())
        for _, run in groupby(visible, lambda word: (word.start - segment.start) // PHRASE):  # noqa: B023
            phrase = list(run)
            latest[segment.speaker] = max(latest.get(segment.speaker, 0), phrase[0].start)
            yield latest[segment.speaker], phrase
