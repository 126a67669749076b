import io
import os
import socket

import av
import numpy as np
import pytest
import soxr
from helpers import INTERVIEW, lag, write_media

import earmark
from earmark import AudioError, OptionError
from earmark.audio import recording
from earmark.audio.samples import byte_decoder
from earmark.audio.source import Selection, Source, load_mono
from earmark.timeline import Span


def read(path):
    with Source(path, Selection()) as source:
        return np.concatenate(list(source.mono())), source.warnings


@pytest.mark.parametrize("gains", [(1, 1), (1, -1), (0, 1), (0, 0, 1, 0, 0, 0), (0, 0, 0, 0, 1, -1), (0,) * 15 + (1,)])
def test_a_downmix_keeps_the_voice_at_its_level(gains, clip, tmp_path):
    layout = {2: "stereo", 6: "5.1", 16: "hexadecagonal"}[len(gains)]
    mixed = load_mono(write_media(tmp_path / "a.wav", np.outer(gains, clip), layout=layout))
    assert np.abs(mixed[80:]) == pytest.approx(np.abs(clip[80:]), abs=1e-3)


def test_a_downmix_follows_a_change_of_polarity(clip):
    stereo = np.stack([np.tile(clip, 2), np.concatenate([clip, -clip])], axis=1)
    mixed = load_mono(stereo, sample_rate=16000)
    assert np.square(mixed).reshape(2, -1).sum(axis=1) == pytest.approx([np.square(clip).sum()] * 2, rel=0.01)


def test_gaps_become_silence(clip, tmp_path):
    samples, warnings = read(write_media(tmp_path / "a.mka", (0, clip[:16000]), (20, clip)))
    assert lag(samples[16000:], clip) == pytest.approx(19, abs=0.002)
    assert not warnings


def test_a_jump_of_days_is_closed_and_reported(clip, tmp_path):
    samples, warnings = read(write_media(tmp_path / "a.nut", (0, clip), (5 * 86400, clip)))
    assert len(samples) == 2 * len(clip)
    assert "jump" in warnings[0]


def test_many_gaps_cannot_add_up_to_days(clip, tmp_path):
    path = write_media(tmp_path / "a.nut", *((3000 * n, clip[:1600]) for n in range(40)))
    with Source(path, Selection()) as source:
        assert sum(map(len, source.mono())) < 3700 * 16000


def test_a_stated_length_past_the_limit_is_refused_unless_a_part_is_chosen(clip, tmp_path):
    path = write_media(tmp_path / "a.mka", (0, clip), (3 * 86400, clip))
    with pytest.raises(AudioError, match="48 hours"):
        Source(path, Selection()).check()
    assert len(load_mono(path, end=2)) == 32000


@pytest.mark.parametrize(("suffix", "codec"), [("mp3", "libmp3lame"), ("ogg", "libopus"), ("aac", "aac")])
def test_files_joined_end_to_end_lose_nothing(suffix, codec, clip, tmp_path):
    first = write_media(tmp_path / f"1.{suffix}", soxr.resample(clip, 16000, 48000), rate=48000, codec=codec)
    second = write_media(tmp_path / f"2.{suffix}", clip, codec=codec)
    samples, _ = read(io.BytesIO(first.read_bytes() + second.read_bytes()))
    assert lag(samples[80000:], clip) == pytest.approx(1, abs=0.25)


FORMATS = [("wav", "pcm_s16le"), ("flac", "flac"), ("mp3", "libmp3lame"), ("ogg", "libopus"), ("mka", "aac")]


@pytest.mark.parametrize(("suffix", "codec"), FORMATS)
def test_only_a_cut_file_is_called_cut_short(suffix, codec, clip, tmp_path):
    path = write_media(tmp_path / f"a.{suffix}", clip, codec=codec)
    assert read(path)[1] == []
    os.truncate(path, path.stat().st_size // 2)
    samples, warnings = read(path)
    assert 16000 < len(samples) < 64000
    assert len(warnings) == 1 and "cut short" in warnings[0]


def test_playlists_open_nothing(clip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_media("real.mp3", clip, codec="libmp3lame")
    with socket.create_server(("127.0.0.1", 0)) as server:
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{}\n#EXT-X-ENDLIST\n"
        playlists = {
            "a.wav": "ffconcat version 1.0\nfile real.mp3\n",
            "b.m3u8": hls.format("real.mp3"),
            "c.m3u8": hls.format(f"http://127.0.0.1:{server.getsockname()[1]}/real.mp3"),
        }
        for name, text in playlists.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(AudioError):
                load_mono(name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("name", ["http:a.opus", "-a.opus", "100%d [é].opus", os.fsdecode(b"caf\xe9.opus")])
def test_any_file_name(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(INTERVIEW.read_bytes())
    result = earmark.detect_speech(name, end=6)
    result.save("result.json")
    assert result.speech and earmark.Result.load("result.json").source == name


def test_start_and_end_cut_to_the_sample(clip, tmp_path):
    path = write_media(tmp_path / "a.wav", clip)
    assert np.array_equal(load_mono(path, start=1.5, end=4.25), clip[24000:68000])
    with pytest.raises(AudioError, match=r"ends at 6\.0 s"):
        load_mono(path, start=7)
    with pytest.raises(AudioError, match="no audio track 2"):
        load_mono(path, track=2)


def test_another_track(data):
    assert not earmark.detect_speech(data / "awkward/second_track_default.mkv", track=1).speech


@pytest.mark.parametrize("dtype", ["float64", ">f4", "int16", ">i2", "int32"])
def test_arrays_of_any_pcm_type(dtype, clip):
    scale = 1 if "f" in dtype else 2.0 ** (8 * np.dtype(dtype).itemsize - 1)
    assert np.array_equal(load_mono((clip * scale).astype(dtype), sample_rate=16000), clip)


@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [
        (np.zeros((2, 16000)), 16000, r"\[samples, channels\]"),
        (np.zeros((9, 2, 2)), 16000, r"\[samples, channels\]"),
        (np.zeros(9, np.int64), 16000, "int64"),
        (np.array([0, np.nan]), 16000, "NaN"),
        (np.array([np.inf]), 16000, "infinite"),
        (np.full(9, 3000.0), 16000, "between -1 and 1"),
        (np.zeros(9), 16, "sample rate"),
        (np.zeros(9), 0, "sample rate"),
        (np.zeros(9), 10**7, "sample rate"),
        (np.broadcast_to(np.float32(0), 49 * 3600 * 16000), 16000, "48 hours"),
    ],
)
def test_bad_arrays_are_refused(samples, rate, message):
    with pytest.raises(AudioError, match=message):
        earmark.detect_speech(samples, sample_rate=rate)


def test_an_array_needs_its_rate():
    with pytest.raises(OptionError, match="sample_rate"):
        earmark.detect_speech(np.zeros(9), sample_rate="16000")
    with pytest.raises(OptionError, match="sample_rate"):
        earmark.detect_speech(np.zeros(9))


@pytest.mark.parametrize("encoding", ["mulaw", "alaw"])
def test_g711_agrees_with_ffmpeg(encoding):
    import av

    codec = av.CodecContext.create(f"pcm_{encoding}", "r")
    codec.sample_rate, codec.layout = 8000, "mono"
    (frame,) = codec.decode(av.Packet(bytes(range(256))))
    assert np.array_equal(byte_decoder(encoding) * 32768, frame.to_ndarray()[0])


def test_a_recording_on_disk_reads_back_by_span(clip, monkeypatch):
    monkeypatch.setattr(recording, "IN_MEMORY", 1000)
    with recording.Recording(np.array_split(clip, 7)) as stored:
        assert np.array_equal(np.concatenate(list(stored.blocks(5000))), clip)
        assert np.array_equal(stored.read(95000, 99000), clip[95000:])


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.wav", "pcm_s16le"),
        ("a.flac", "flac"),
        ("a.mp3", "libmp3lame"),
        ("a.m4a", "aac"),
        ("a.webm", "libopus"),
        ("a.ts", "mp2"),
    ],
)
def test_a_part_is_where_it_would_be_if_all_were_decoded(name, codec, interview, tmp_path):
    path = write_media(tmp_path / name, interview, codec=codec)
    whole, spans = load_mono(path), [Span(5, 6), Span(6.5, 7), Span(14, 15), Span(31, 33)]
    with Source(path, Selection()) as source:
        parts = source.excerpts(spans)
    for span in spans:
        expected = whole[round(span.start * 16000) : round(span.end * 16000)]
        assert abs(len(parts[span]) - len(expected)) <= 1 and abs(lag(parts[span], expected)) <= 0.002


@pytest.mark.parametrize(
    ("format", "codec"), [("wav", "pcm_s16le"), ("flac", "flac"), ("mp3", "libmp3lame"), ("mp4", "aac")]
)
def test_tags_in_a_wrong_encoding_do_not_stop_a_file(format, codec):
    file = io.BytesIO()
    with av.open(file, "w", format) as container:
        stream = container.add_stream(codec, 16000, layout="mono")
        container.metadata["title"] = stream.metadata["title"] = "CafeXX"
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 16000), np.float32), "flt", "mono")
        frame.sample_rate, frame.pts = 16000, 0
        container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    assert b"CafeXX" in file.getvalue()
    latin = io.BytesIO(file.getvalue().replace(b"CafeXX", b"Caf\xe9\xff\xfe"))
    assert len(load_mono(latin)) == pytest.approx(16000, abs=1100)
