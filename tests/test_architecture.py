import ast
import graphlib
import subprocess
import sys

from helpers import INTERVIEW, ROOT

ROOMS = [
    {"errors", "timeline", "arrays", "files", "memory", "options", "progress", "viterbi", "workers"},
    {"results"},
    {"audio"},
    {"models"},
    {"vad", "embedding", "separation"},
    {"diarization"},
    {"voices"},
    {"transcription"},
    {"engine"},
    {"identification"},
    {"live"},
    {"pipeline"},
    {"archive"},
    {"enrolment"},
    {"server"},
    {"cli", "__init__", "__main__"},
]
FLOOR = {room: floor for floor, rooms in enumerate(ROOMS) for room in rooms}
SOURCE = ROOT / "src/earmark"
MODULES = {".".join(path.relative_to(SOURCE).with_suffix("").parts): path for path in SOURCE.rglob("*.py")}


def imports_of(module):
    """Late imports and those for type checking count too."""
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("earmark."):
            base = node.module.removeprefix("earmark.")
            yield from (f"{base}.{each.name}" if f"{base}.{each.name}" in MODULES else base for each in node.names)


def test_imports_point_one_way_and_make_no_circle():
    graph = {module: set(imports_of(module)) for module in MODULES}
    for module, imported in graph.items():
        for other in imported:
            assert FLOOR[other.split(".")[0]] <= FLOOR[module.split(".")[0]], f"{module} imports {other}"
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= set(MODULES)  # it raises on a circle


def test_only_workers_make_thread_pools():
    assert [module for module, path in MODULES.items() if "ThreadPoolExecutor" in path.read_text("utf-8")] == [
        "workers"
    ]


def test_vad_imports_nothing_of_whisper_or_the_builders():
    command = [sys.executable, "-X", "importtime", "-m", "earmark", "vad", INTERVIEW]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"ctranslate2", "faster_whisper", "tokenizers", "onnx_ir", "huggingface_hub", "torch"}
    assert {name.split(".")[2] for name in imported if name.startswith("earmark.transcription.")} <= {
        "base",
        "vocabulary",
    }
