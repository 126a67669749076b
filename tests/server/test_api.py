import base64
import mimetypes

import httpx
import openai
import pytest
from helpers import VOICES, run, until, write_media
from openai.types import audio as shapes

JOHN = VOICES / "John/1.opus"


def client_of(address, key="none"):
    return openai.OpenAI(base_url=f"{address}/v1", api_key=key, max_retries=0)


def test_openais_client_reads_every_format(serve, clip, remembering, tmp_path):
    client, file = client_of(serve(VOICES)), write_media(tmp_path / "clip.wav", clip)

    def ask(**options):
        return client.audio.transcriptions.create(model="whisper-1", file=file, language="en", **options)

    text = ask().text
    assert "Thank you for having me" in text and ask(response_format="text").strip() == text
    assert ask(response_format="srt").startswith("1\n00:00:0") and ask(response_format="vtt").startswith("WEBVTT")
    verbose = ask(response_format="verbose_json", timestamp_granularities=["word", "segment"])
    shapes.TranscriptionVerbose.model_validate(verbose.to_dict())
    assert (verbose.language, verbose.duration, [w.word for w in verbose.words]) == ("english", 6, text.split())
    diarized = ask(response_format="diarized_json")
    shapes.TranscriptionDiarized.model_validate(diarized.to_dict())
    assert [diarized.segments[n].speaker for n in (0, -1)] == ["Cori", "John"]
    reference = "data:audio/ogg;base64," + base64.b64encode(JOHN.read_bytes()).decode()
    known = ask(response_format="diarized_json", known_speaker_names=["../agent"], known_speaker_references=[reference])
    assert [known.segments[n].speaker for n in (0, -1)] == ["A", "../agent"]
    *deltas, done = ask(stream=True)
    assert "".join(each.delta for each in deltas) == done.text == text
    assert [path for path in (tmp_path / "temp").rglob("*") if path.is_file()] == []


@pytest.mark.parametrize(
    ("param", "value"),
    [("file", ("a.mp3", b"no audio")), ("language", "xx"), ("response_format", "x"), ("temperature", 7), ("model", "")],
)
def test_openais_errors(param, value, serve):
    with pytest.raises(openai.BadRequestError) as raised:
        client_of(serve()).audio.transcriptions.create(**{"model": "whisper-1", "file": JOHN, param: value})
    assert (raised.value.param, raised.value.type) == (param, "invalid_request_error")


def test_foreign_hosts_and_origins_are_refused(serve):
    with httpx.Client(base_url=(address := serve())) as web:
        for headers in (
            {"Host": "other.example"},
            {"Host": "127.0.0.1.other.example"},
            {"Origin": "http://other.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "cross-site"},
        ):
            assert web.get("/api/people", headers=headers).status_code == 403, headers
        assert web.get("/api/people", headers={"Origin": address}).json() == []


def test_a_token(serve):
    assert run("serve", "--host", "0.0.0.0").returncode == 2
    address = serve(token="long enough")
    with pytest.raises(openai.AuthenticationError):
        client_of(address, "wrong").models.list()
    assert client_of(address, "long enough").models.list().data
    assert [httpx.get(address + path).status_code for path in ("/", "/api/jobs", "/api/people")] == [200, 401, 401]


def test_the_upload_limit(serve, tmp_path):
    with httpx.Client(base_url=serve(max_upload=0.01)) as web:
        assert web.post("/v1/audio/transcriptions", files={"file": bytes(20000)}).status_code == 413
        assert web.post("/api/jobs", content=iter([bytes(6000)] * 3)).status_code == 413  # with no stated length
        assert web.get("/api/jobs").json() == [] and not [path for path in tmp_path.glob("kept/**/*") if path.is_file()]


def test_a_client_that_hangs_up_frees_its_place(serve, stuck):
    with httpx.Client(base_url=serve(queue=1)) as web:
        fields = {"model": "x", "response_format": "diarized_json"}
        with pytest.raises(httpx.ReadTimeout):
            web.post("/v1/audio/transcriptions", data=fields, files={"file": JOHN.read_bytes()}, timeout=0.5)
        assert until(lambda: web.post("/v1/audio/transcriptions").status_code == 400)


def test_scripts_have_their_type_whatever_the_system_says(serve):
    mimetypes.add_type("text/plain", ".js")  # as many Windows registries do
    assert httpx.get(f"{serve()}/viewer/viewer.js").headers["content-type"].startswith("text/javascript")
