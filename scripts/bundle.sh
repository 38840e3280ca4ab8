#!/usr/bin/env bash
# Packs a finished build, with the libraries it loads, into build/warpcomb-bundle.tar.xz.
set -euo pipefail
cd "$(dirname "$0")/.."

bundle=build/warpcomb-bundle
rm -rf "$bundle"
mkdir -p "$bundle"/{bin,lib,python,bench,examples}
cp build/bin/* "$bundle/bin"
cp -rL build/python/warpcomb "$bundle/python"
cp -r tests docs README.md LICENSE mkdocs.yml pyproject.toml "$bundle"
cp bench/*.py "$bundle/bench"
cp examples/*.c* examples/*.py examples/*.txt examples/*.fa "$bundle/examples"
find "$bundle" -name __pycache__ -prune -exec rm -r {} +
binaries=("$bundle"/bin/* "$bundle"/python/warpcomb/*.so)
strip "${binaries[@]}"

# The C and C++ runtimes are the host's own, and so are CUDA's libraries.
ldd "${binaries[@]}" | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|cublas.*|cusolver|cusparse|nvJitLink)\.so/ { print $3 }' |
  sort -u | xargs cp -L -t "$bundle/lib"

cat >"$bundle/run" <<'END'
#!/bin/sh
# Runs a command with this bundle's programs, libraries and Python package in reach.
here=$(cd "$(dirname "$0")" && pwd)
export PATH="$here/bin:$PATH" PYTHONPATH="$here/python"
export LD_LIBRARY_PATH="$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
exec "$@"
END
chmod +x "$bundle/run"
tar -C build -cf - warpcomb-bundle | xz -2 -T0 >"$bundle.tar.xz"
du -h "$bundle.tar.xz"
