"""Tells recordings from other files."""

from pathlib import Path

from earmark.audio.source import Selection, Source
from earmark.errors import AudioError

_MEDIA = """3gp aac ac3 aif aifc aiff amr ape asf au avi caf dts eac3 flac flv m2ts m4a m4b m4v mka mkv mov mp2
mp3 mp4 mpeg mpg mts mxf oga ogg ogv opus ra rm spx ts vob w64 wav weba webm wma wmv wv"""
MEDIA_SUFFIXES = frozenset(f".{suffix}" for suffix in _MEDIA.split())


def is_media(path: Path) -> bool:
    """A file named as media counts even when it is broken, so that it is reported. Others must prove it."""
    if path.suffix.lower() in MEDIA_SUFFIXES:
        return True
    try:
        with Source(path, Selection()) as source:
            return next(source.blocks(), None) is not None
    except AudioError:
        return False
