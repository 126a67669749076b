import json
import time

import pytest
from helpers import VOICES
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

import earmark
from earmark.identification.voiceprints import Voiceprinter


def listen(address, query="words=false", path="/v1/listen", **options):
    return connect(f"ws{address.removeprefix('http')}{path}?{query}", proxy=None, open_timeout=60, **options)


def status_of(*arguments, **options):
    try:
        with listen(*arguments, **options):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


def pcm(samples):
    return (samples * 32767).astype("<i2").tobytes()


def comparable(events):
    kept = ({**each, "heard": None} for each in events if each["kind"] not in ("partial", "behind"))
    return sorted(kept, key=lambda each: (each["kind"], each["time"]))


def test_the_socket_gives_the_librarys_events(serve, lite, clip, remembering):
    stream = lite.stream(voices=VOICES, language="en")
    expected = stream.skip(2) + stream.push(pcm(clip)) + stream.close()
    with listen(serve(VOICES), "language=en") as socket:
        socket.send(json.dumps({"kind": "skip", "seconds": 2}))
        socket.send(pcm(clip)[:64001])  # a sample may be split
        events = [json.loads(socket.recv(60))]  # events do not wait for more audio
        socket.send(pcm(clip)[64001:])
        socket.send(json.dumps({"kind": "end"}))
        events += map(json.loads, socket)
    assert socket.close_code == 1000
    assert comparable(events) == comparable(each.to_dict() for each in expected)
    assert any(each.get("name") == "John" and "stations" in each.get("text", "") for each in events)


def test_the_token_and_origin_rules_hold(serve):
    address, key = serve(token="long enough"), {"Authorization": "Bearer long enough"}
    assert status_of(address) == status_of(address, additional_headers={"Authorization": "Bearer wrong"}) == 401
    assert status_of(address, additional_headers=key) == 101
    cookie = {"Cookie": "earmark_token=long%20enough"}
    for origin, status in ((address, 101), ("http://other.example", 403), ("http://127.0.0.1:1", 403), ("null", 403)):
        assert status_of(address, origin=origin, additional_headers=cookie) == status
    assert status_of(address, path="/elsewhere") == 404


def test_a_wrong_query_is_refused(serve):
    address = serve()
    for query in ("sample_rate=5", "sample_rate=x", "encoding=mp3", "language=xx", "voices=/etc", "rate=8000"):
        assert status_of(address, query) == 400, query


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([b"RIFF" + bytes(99)], "not raw samples"),
        (["hello"], "binary messages"),
        (['{"kind": "skip", "seconds": 1e9}'], "<= 60"),
    ],
)
def test_a_wrong_message_is_explained(messages, cause, serve):
    with listen(serve()) as socket:
        for message in messages:
            socket.send(message)
        error = json.loads(socket.recv(60))
        with pytest.raises(ConnectionClosedError):
            socket.recv(60)
    assert (error["kind"], socket.close_code) == ("error", 1008) and cause in error["text"]


def test_a_failed_model_is_an_error(serve, clip, monkeypatch):
    def fail(*_):
        raise earmark.ModelError("broken")

    monkeypatch.setattr(Voiceprinter, "of_excerpt", fail)
    events = []
    with listen(serve()) as socket, pytest.raises(ConnectionClosedError):
        socket.send(pcm(clip))
        for message in socket:
            events.append(json.loads(message))
    assert (events[-1], socket.close_code) == ({"kind": "error", "text": "broken"}, 1011)


def test_streams_are_limited_and_one_that_hangs_up_frees_its_place(serve, clip):
    with listen(address := serve(streams=1)) as socket:
        socket.send(pcm(clip))
        assert status_of(address) == 429
    deadline = time.monotonic() + 30
    while status_of(address) == 429:
        assert time.monotonic() < deadline
