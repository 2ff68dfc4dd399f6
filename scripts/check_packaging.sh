#!/usr/bin/env bash
# Install the committed project three ways, outside the checkout, and run the demo and the shipped model in each.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
git clone -q "$checkout" source
"${1:-python3}" -m venv env
env/bin/pip install -q build
env/bin/python -m build -o dist source >/dev/null

for package in dist/*.whl dist/*.tar.gz "git+file://$checkout"; do
    env/bin/pip uninstall -q -y wattsieve 2>/dev/null
    env/bin/pip install -q "$package"
    rm -rf demo
    env/bin/wattsieve demo -o demo >/dev/null
    env/bin/wattsieve disaggregate demo/mains.csv -o demo/shipped.csv
    test -s demo/report.html
    test -f env/lib/python*/site-packages/wattsieve/py.typed
    echo "works: $package"
done
