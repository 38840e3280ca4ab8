#!/usr/bin/env bash
# Builds dist/warpcomb-*.whl with its libraries inside. CUDAARCHS can name fewer GPUs than all.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PWD/.venv/bin:$PATH CXX=${CXX:-c++} # The name in build/, so ccache serves both.

architectures='75-real;80-real;90'
if nvcc --list-gpu-arch 2>/dev/null | grep compute_120 >/dev/null; then
  architectures='75-real;80-real;90-real;100-real;120'
fi

rm -rf build/wheel/{plain,unpacked} dist/warpcomb-*.whl
defines=(CMAKE_CUDA_ARCHITECTURES="${CUDAARCHS:-$architectures}" CMAKE_CUDA_FLAGS="${CUDAFLAGS:-}"
  CMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache WARPCOMB_BUNDLE_LIBRARIES=ON)
python -m pip wheel -q --disable-pip-version-check --no-deps --no-build-isolation -w build/wheel/plain . \
  --config-settings=build-dir=build/wheel/cmake "${defines[@]/#/--config-settings=cmake.define.}"
auditwheel repair -w build/wheel/unpacked build/wheel/plain/*.whl 2>build/wheel/auditwheel.log ||
  { cat build/wheel/auditwheel.log >&2; exit 1; }

cd build/wheel/unpacked
wheel unpack ./*.whl >/dev/null

python ../../../scripts/licences.py warpcomb-*/ \
  "$(sed -n 's/^CMAKE_CUDA_COMPILER:.*=//p' ../cmake/CMakeCache.txt)"
mkdir -p ../../../dist
wheel pack -d ../../../dist warpcomb-*/
