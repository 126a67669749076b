import threading
import time

import httpx
import openai
import pytest
from helpers import VOICES

import earmark
from earmark.progress import report
from earmark.server import slow_response

FILE = VOICES / "John/1.opus"


class Work:
    """Stands in for the models: it hands over the first segment, and the rest when it is released."""

    def __init__(self, result):
        self.result, self.release, self.calls, self.failure = result, threading.Event(), 0, None

    def __call__(self, request, audio, voices, progress, on_segment):
        self.calls += 1
        for segment in self.result.segments:
            if on_segment:
                on_segment(segment, self.result.speaker(segment.speaker))
            while not self.release.wait(0.01):
                report("Transcribing", 1, 2)
            if self.failure:
                raise self.failure
        return self.result


@pytest.fixture
def work(transcript, monkeypatch):
    monkeypatch.setattr(earmark.Pipeline, "run", work := Work(transcript))
    monkeypatch.setattr(slow_response, "LONGEST_SILENCE", 0.02)
    yield work
    work.release.set()


def asker(address, **settings):
    client = openai.OpenAI(base_url=f"{address}/v1", api_key="none", **settings)
    return lambda **options: client.audio.transcriptions.create(**{"model": "whisper-1", "file": FILE} | options)


def test_a_request_outlasts_the_clients_timeout_and_is_sent_once(work, serve):
    threading.Timer(2.5, work.release.set).start()
    assert asker(serve(), timeout=1.5)(response_format="vtt") == work.result.render("vtt")
    assert work.calls == 1


@pytest.mark.parametrize("format", ["json", "text", "srt", "verbose_json", "diarized_json"])
def test_a_slow_answer_equals_a_quick_one(format, work, serve):
    def ask(encoding):
        work.release.clear()
        threading.Timer(0.2, work.release.set).start()
        form = {"data": {"model": "x", "response_format": format}, "files": {"file": FILE.read_bytes()}}
        return httpx.post(f"{address}/v1/audio/transcriptions", headers={"Accept-Encoding": encoding}, **form)

    address = serve()
    slow, plain = ask("gzip, deflate"), ask("gzip;q=0, identity")
    assert (slow.content, slow.headers["content-type"]) == (plain.content, plain.headers["content-type"])
    assert "content-encoding" not in plain.headers and "Thank you" in plain.text


@pytest.mark.parametrize("format", ["json", "diarized_json"])
def test_segments_are_sent_before_the_work_ends(format, work, serve):
    ask = asker(serve(), max_retries=0)
    events = ask(stream=True, response_format=format)
    first = next(events)
    time.sleep(0.1)  # the comments that now come are no events
    work.release.set()
    (*rest, done), whole = events, ask(response_format=format)
    assert (done.type, done.text) == ("transcript.text.done", whole.text)
    if format == "json":
        assert "".join(each.delta for each in (first, *rest)) == whole.text
    else:
        assert [each.to_dict() for each in (first, *rest)] == [each.to_dict() for each in whole.segments]
        assert {each.speaker for each in whole.segments} == {"A", "B"}


def test_a_late_failure_is_never_taken_for_an_answer(work, serve, caplog):
    ask, work.failure = asker(serve(), max_retries=0), earmark.ModelError("broken")
    events = ask(stream=True)
    work.release.set()
    with pytest.raises(openai.APIError, match="broken"):
        list(events)
    work.release.clear()
    threading.Timer(1, work.release.set).start()
    with pytest.raises(openai.APIConnectionError):
        ask()
    assert "a long request failed: broken" in caplog.text


def test_a_bad_file_is_refused_without_waiting_and_a_client_that_leaves_frees_its_place(work, serve):
    ask = asker(address := serve(queue=2), max_retries=0)
    with ask(stream=True):
        with pytest.raises(openai.BadRequestError, match="not audio"):
            ask(file=("a.mp3", b"no audio"))
        with ask(stream=True), pytest.raises(openai.RateLimitError):
            ask()
        assert httpx.get(f"{address}/health").json() == {"status": "ok"}
    deadline = time.monotonic() + 30
    while httpx.post(f"{address}/v1/audio/transcriptions").status_code == 429:
        assert time.monotonic() < deadline


def test_health_needs_no_token_and_any_model_can_be_retrieved(serve):
    address = serve(token="long enough")
    assert httpx.head(f"{address}/health").status_code == 200
    models = openai.OpenAI(base_url=f"{address}/v1", api_key="long enough").models
    assert models.retrieve("whisper-1") == models.list().data[0]
    assert openai.types.Model.model_validate(models.retrieve("org/name").to_dict()).id == "org/name"
    assert httpx.get(f"{address}/v1/models/whisper-1").status_code == 401
