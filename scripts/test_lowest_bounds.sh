#!/usr/bin/env bash
# Runs the tests with the oldest version of each dependency that pyproject.toml allows. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

python3 -m venv "$scratch"
"$scratch/bin/pip" install -q uv
"$scratch/bin/uv" pip install -q -p "$scratch" --resolution lowest-direct -e ".[test]"
"$scratch/bin/pytest" "$@"
