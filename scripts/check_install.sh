#!/usr/bin/env bash
# Installs the wheel in dist/, the build in build/, and two shared builds outside the checkout, and
# uses each.
set -Eeuo pipefail
trap 'echo "${0##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH CUDAFLAGS

"$root/.venv/bin/python" -m venv venv
venv/bin/pip install -q --disable-pip-version-check "$root"/dist/warpcomb-*.whl
venv/bin/python "$root/tests/install/six_modules.py" --bundled

wheel=$(echo "$root"/dist/warpcomb-*.whl)
if grep -q '^VERSION_CODENAME=bookworm' /etc/os-release; then
  [[ $wheel == *manylinux_2_34_* ]]
  for licence in GPL-3 libcgraph6 libopenblas0-pthread nanobind; do
    [[ -s $(echo venv/lib/*/site-packages/warpcomb-*.dist-info)/licenses/$licence.txt ]]
  done
fi

# pip's other schemes, and a link such as pipx makes. --user needs a venv that sees the system.
venv/bin/pip install -q --disable-pip-version-check --no-deps --target target "$root"/dist/warpcomb-*.whl
"$root/.venv/bin/python" -m venv --system-site-packages open
for scheme in --user --prefix=other; do
  PYTHONUSERBASE=$scratch/user open/bin/pip install -q --disable-pip-version-check --no-deps \
    --no-warn-script-location --ignore-installed "$scheme" "$root"/dist/warpcomb-*.whl
done
ln -s "$scratch/venv/bin/warpcomb" linked
tar -cf matrix.tar matrix.npy
wanted=$(env -i venv/bin/warpcomb svd matrix.npy) # The environment may choose OpenBLAS's kernels.
mv other/lib/python3.* other/lib/python3.99 # The stable ABI serves later versions too.
mv target 'tar[g]et'
for program in {user,'tar[g]et',other}/bin/warpcomb ./linked; do
  # The cap leaves room for one buffer of the bundled OpenBLAS, which must start no threads.
  [[ $(ulimit -v 300000 -t 20 && env -i "$program" svd matrix.npy) == "$wanted" ]]
  loaded=$(LD_DEBUG=libs "$program" svd matrix.npy 2>&1)
  grep -q 'calling init: .*/warpcomb.libs/libopenblas' <<<"$loaded"
  loaded=$(LD_DEBUG=libs "$program" match -c NUMPY matrix.tar 2>&1)
  grep -q 'calling init: .*/warpcomb.libs/libwarpcomb_archive' <<<"$loaded"
done
echo "the command ran from each of pip's schemes"

# Builds the examples against the package in a prefix, with CMake, and the one in C with cc alone.
use_package() {
  cmake -S examples -B "$1/examples" -G Ninja -DCMAKE_PREFIX_PATH="$scratch/$1" >/dev/null
  cmake --build "$1/examples" >/dev/null
  for example in "$1"/examples/example_*; do
    "$example" >printed
    "$root/build/bin/${example##*/}" | diff printed -
  done
  use_from_c "$1" warpcomb
}

use_from_c() {
  local flags
  read -ra flags < <(PKG_CONFIG_PATH=$1/lib/pkgconfig pkg-config --cflags --libs "$2")
  cc examples/turbo.c "${flags[@]}" -o from_c
  LD_LIBRARY_PATH=$1/lib ./from_c | diff <("$root/build/bin/example_turbo") -
}

# The objects are those of build/, which ccache has.
install_shared() {
  cmake -S "$root" -B "$root/build/$1" -G Ninja -DBUILD_SHARED_LIBS=ON -DCMAKE_INSTALL_LIBDIR=lib \
    -DCMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache -DCMAKE_CUDA_ARCHITECTURES="$architectures" \
    -DWARPCOMB_CLI=OFF -DWARPCOMB_MODULES="$2" --no-warn-unused-cli >/dev/null
  cmake --build "$root/build/$1" -j "$(nproc)" >/dev/null
  cmake --install "$root/build/$1" --prefix "$1" >/dev/null
}

architectures=$(sed -n 's/^CMAKE_CUDA_ARCHITECTURES:.*=//p' "$root/build/CMakeCache.txt")
cp -r "$root/examples" examples
cmake --install "$root/build" --prefix static >/dev/null
static/bin/warpcomb --version
use_package static
use_from_c static warpcomb-turbo
install_shared shared approx,match,turbo,svd,cluster,dag,io
sed -i 's/(warpcomb [0-9.]* /(warpcomb 0.1 /' examples/CMakeLists.txt # As an older project asks.
use_package shared
install_shared turbo_alone turbo
use_from_c turbo_alone warpcomb
if ldd turbo_alone/lib/libwarpcomb.so | grep -E 'cgraph|csv|isal|utf8proc|zstd'; then exit 1; fi
echo "the examples ran against the static library, the shared one, and the turbo decoder alone"
