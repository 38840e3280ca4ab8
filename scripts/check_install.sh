#!/usr/bin/env bash
# Installs the wheel in dist/ and the build in build/ outside the checkout, and uses each.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH

"$root/.venv/bin/python" -m venv venv
venv/bin/pip install -q --disable-pip-version-check "$root"/dist/warpcomb-*.whl
venv/bin/python "$root/tests/install/six_modules.py" --bundled

cmake --install "$root/build" --prefix prefix >/dev/null
prefix/bin/warpcomb --version
cp -r "$root/examples" examples
cmake -S examples -B examples/build -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
cmake --build examples/build >/dev/null
for example in examples/build/example_*; do
  diff <("$example") <("$root/build/bin/${example##*/}")
  "$example" >/dev/null
done
echo "the examples ran against the installed package"
