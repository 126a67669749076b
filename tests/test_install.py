import ast
import os
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from helpers import INTERVIEW, ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
GROUPS = {
    group: [each for each in map(Requirement, lines) if each.name != "earmark"]
    for group, lines in {"": PROJECT["dependencies"], **PROJECT["optional-dependencies"]}.items()
}


def imported_in(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (each.name.split(".")[0] for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.split(".")[0]


def test_all_that_the_package_imports_is_declared():
    for_users = GROUPS.keys() - {"test", "lint", "benchmark"}
    declared = {canonicalize_name(each.name) for group in for_users for each in GROUPS[group]}
    homes = packages_distributions()
    for module in set(imported_in("src")) - sys.stdlib_module_names - {"earmark"}:
        assert declared & {*map(canonicalize_name, homes.get(module, [module]))}, module


def test_every_dependency_is_bounded_on_both_sides():
    for requirement in (each for group in GROUPS.values() for each in group):
        assert {part.operator for part in requirement.specifier} >= {">=", "<"}, str(requirement)


@pytest.mark.parametrize(
    "program",
    [
        ["-m", "earmark", "vad", INTERVIEW, "--end", "1"],
        # A cluster's worker first meets earmark when it unpickles a task.
        [
            "-c",
            "import pickle; pickle.loads(b'cearmark.archive.cluster\\n_work\\n.');"
            "import earmark; earmark.SileroVad();"
            "import huggingface_hub.constants as hub; assert hub.HF_HUB_DISABLE_TELEMETRY",
        ],
    ],
    ids=["command", "worker"],
)
def test_no_telemetry_is_left_in_the_users_home(program, tmp_path):
    # ONNX Runtime keeps quiet by itself where it sees signs of a CI, so none of our variables is passed on.
    environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "SYSTEMROOT") if name in os.environ}
    subprocess.run(
        [sys.executable, *program], env=environment | {"HOME": str(tmp_path)}, check=True, capture_output=True
    )
    assert list(tmp_path.rglob("*")) == []
