"""Markdown and Word documents: a title, the speakers, and then a paragraph for each turn."""

import io
import re
import unicodedata
import zipfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath
from typing import TYPE_CHECKING

from earmark.results.content import BEST_EFFORT, Content
from earmark.results.export_options import ExportOptions
from earmark.results.paragraphs import Paragraph, paragraphs
from earmark.results.rows import joined, one_line, short_clock, spelled_out

if TYPE_CHECKING:
    from docx.text.paragraph import Paragraph as WordParagraph

_NO_DATE = (1980, 1, 1, 0, 0, 0)  # the earliest that a ZIP file holds; the same result always gives the same bytes
# Square brackets alone make no link, so "[redacted]" stays as it is.
_MARKUP = re.compile(r"[\\`*_<>|~$#]|(?<=\])[(:]|&(?=#?\w+;)|^[-+=]")
_NUMBERED = re.compile(r"^(\d+)([.)])")  # it would open a list
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class _Block:
    """One paragraph. A part that is not shown is empty."""

    name: str
    time: str
    text: str
    language: str | None


@dataclass(frozen=True)
class _Document:
    title: str
    facts: list[tuple[str, str]]  # each with its heading
    blocks: list[_Block]


def _document(result: Content, options: ExportOptions) -> _Document:
    def language_of(paragraph: Paragraph) -> str | None:
        spoken = next((each.language for each in paragraph.segments if each.language), result.language)
        return "en" if result.options.get("translate") else spoken

    names = {each.id: _clean(each.name or spelled_out(each.id)) for each in result.speakers or ()}
    blocks = [
        _Block(
            names.get(each.speaker, spelled_out(_clean(each.speaker))) if options.labels and each.speaker else "",
            short_clock(each.start) if options.times else "",
            _clean(joined(segment.text for segment in each.segments)) or ("" if each.speaker else "speech"),
            language_of(each),
        )
        for each in paragraphs(result)
    ]
    listed = ", ".join(dict.fromkeys(names[s.id] + BEST_EFFORT * bool(s.best_effort) for s in result.speakers or ()))
    facts = [("Speakers", listed)] if listed and options.labels else []
    start = options.start or result.covered.start
    if options.times and (start or options.end):
        facts.append(("Excerpt", f"{short_clock(start)} to {short_clock(result.duration)}"))
    elif options.times:
        facts.append(("Length", short_clock(result.duration)))
    facts += [(names[each.id], _clean(each.best_effort)) for each in result.speakers or () if each.best_effort]
    return _Document(_clean(PurePath(result.source or "").stem) or "Transcript", facts, blocks)


def _clean(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", one_line(text)).strip()


def markdown(result: Content, options: ExportOptions) -> str:
    def plain(text: str) -> str:
        return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", text))

    document = _document(result, options)
    parts = [
        f"# {plain(document.title)}",
        *(f"**{plain(heading)}:** {plain(fact)}" for heading, fact in document.facts),
    ]
    parts += ["---"] * bool(document.facts)
    for block in document.blocks:
        name = block.name and (f"**{plain(block.name)}**" if block.time else f"**{plain(block.name)}:**")
        parts.append(" ".join(filter(None, (name, block.time and f"({block.time})", plain(block.text)))))
    return "\n\n".join(filter(None, parts)) + "\n"


def docx(result: Content, options: ExportOptions) -> bytes:
    """Names and times have styles of their own, so that a reader can change or hide them all at once."""
    from docx import Document
    from docx.enum.style import WD_STYLE_TYPE
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn
    from docx.shared import Pt, RGBColor

    content, document = _document(result, options), Document()
    styles, properties = document.styles, document.core_properties
    properties.title, properties.author, properties.comments = content.title[:255], "", ""
    properties.created = properties.modified = datetime(*_NO_DATE)
    styles["Normal"].font.name, styles["Normal"].paragraph_format.space_after = "Calibri", Pt(8)
    speaker = styles.add_style("Speaker", WD_STYLE_TYPE.CHARACTER)
    speaker.font.bold = speaker.font.cs_bold = True
    time = styles.add_style("Time", WD_STYLE_TYPE.CHARACTER)
    time.font.size, time.font.color.rgb = Pt(9), RGBColor(0x66, 0x66, 0x66)

    def add(paragraph: "WordParagraph", text: str, style_id: str) -> None:
        if text:  # by id, since python-docx looks through every style each time that it is given one
            paragraph.add_run(text).element.style = style_id

    document.add_heading(content.title, 0)
    for number, (heading, fact) in enumerate(content.facts, 1):
        paragraph = document.add_paragraph()
        paragraph.paragraph_format.space_after = Pt(18 if number == len(content.facts) else 2)
        add(paragraph, f"{heading}: ", speaker.style_id)
        paragraph.add_run(fact)
    end = document.add_paragraph()  # adding before a known paragraph takes constant time, unlike adding at the end
    for block in content.blocks:
        paragraph = end.insert_paragraph_before()
        add(paragraph, block.name and block.name + (" " if block.time else ": "), speaker.style_id)
        add(paragraph, block.time and f"({block.time}) ", time.style_id)
        said = paragraph.add_run(block.text)
        if _reads_leftwards(block.text):
            said.font.rtl = True
            paragraph.paragraph_format.element.get_or_add_pPr().append(OxmlElement("w:bidi"))
        if block.language and re.fullmatch("[a-z]{2,3}", block.language):  # for the spelling checker
            scripts = {qn(f"w:{script}"): block.language for script in ("val", "eastAsia", "bidi")}
            said.element.get_or_add_rPr().append(OxmlElement("w:lang", scripts))
    document.element.body.remove(end.paragraph_format.element)
    footer = document.sections[0].footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer.paragraph_format.element.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
    document.save(saved := io.BytesIO())
    return _undated(saved)


def _reads_leftwards(text: str) -> bool:
    kinds = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    return next(kinds, "L") != "L"


def _undated(archive: io.BytesIO) -> bytes:
    with zipfile.ZipFile(archive) as dated, zipfile.ZipFile(copy := io.BytesIO(), "w") as undated:
        for name in dated.namelist():
            undated.writestr(zipfile.ZipInfo(name, _NO_DATE), dated.read(name), zipfile.ZIP_DEFLATED)
    return copy.getvalue()
