#!/usr/bin/env bash
# Run the tests on a fresh clone under PYTHON. With "lowest", each declared dependency is at its lowest version.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone -q "$checkout" "$work/source"
cd "$work/source"
"${1:?Name a Python.}" -m venv ../env
source ../env/bin/activate
pip install -q uv
if [ "${2:-}" = lowest ]; then
    uv pip install -q --resolution lowest-direct -e '.[live,fleet,hdf5]'
fi
uv pip install -q -e '.[dev]'
pytest -q -n 2 --dist loadfile
