#!/usr/bin/env bash
# Install the committed project as a wheel, an sdist and a git URL, outside the checkout, and use it as a user would.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
# Or the checkout's source could stand in for what is installed.
unset PYTHONPATH
git clone -q "$checkout" source
url="git+file://$checkout@$(git -C source rev-parse HEAD)"
"${1:-python3}" -m venv env
env/bin/pip install -q build
env/bin/python -m build -o dist source >/dev/null 2>&1

install() {
    env/bin/pip uninstall -q -y wattsieve 2>/dev/null
    rm -rf env/lib/python*/site-packages/wattsieve
    env/bin/pip install -q --no-compile "$1"
    diff -r -x __pycache__ source/src/wattsieve env/lib/python*/site-packages/wattsieve
}

wheel=$(echo dist/*.whl)
install "$wheel"
env/bin/wattsieve demo -o demo >/dev/null
test -s demo/report.html
env/bin/python -c "import wattsieve as w; w.plot(w.disaggregate('demo/mains.csv')).figure.savefig('split.png')"
echo "works with no extras: $wheel"

env/bin/pip install -q --no-compile "$wheel[app]"
env/bin/python source/scripts/try_app.py env/bin/wattsieve
echo "works with the app: $wheel"

# Older pips refuse `wattsieve[app] @ URL` for a URL with no host. The app's libraries are installed by now.
install "$url"
env/bin/python source/scripts/try_app.py env/bin/wattsieve
echo "works with the app: $url"

install dist/*.tar.gz
echo "has every file: the sdist of $(env/bin/wattsieve --version)"
