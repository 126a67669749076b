import ast
import subprocess
import sys

from helpers import INTERVIEW, ROOT

ROOMS = [
    {"errors", "timeline", "arrays", "files", "memory", "progress"},
    {"results"},
    {"audio"},
    {"models"},
    {"vad", "embedding", "separation"},
    {"diarization"},
    {"voices"},
    {"transcription"},
    {"workflows"},
    {"archive"},
    {"server"},
    {"cli", "__init__", "__main__"},
]
FLOOR = {room: floor for floor, rooms in enumerate(ROOMS) for room in rooms}


def test_imports_point_one_way():
    source = ROOT / "src/earmark"
    for path in source.rglob("*.py"):
        own = FLOOR[path.relative_to(source).parts[0].removesuffix(".py")]
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("earmark."):
                assert FLOOR[node.module.split(".")[1]] <= own, f"{path} imports {node.module}"


def test_vad_imports_nothing_of_whisper_or_the_builders():
    command = [sys.executable, "-X", "importtime", "-m", "earmark", "vad", INTERVIEW]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"ctranslate2", "faster_whisper", "tokenizers", "onnx_ir", "huggingface_hub", "torch"}
    assert not [name for name in imported if name.startswith("earmark.transcription.")]
