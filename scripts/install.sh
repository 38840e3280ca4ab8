# shellcheck shell=bash
# Installs what ./dev needs and does not find. Sourced from the project's root.

BUILD_PACKAGES=(g++ cmake ninja-build ccache libhwy-dev libtbb-dev libfmt-dev libcli11-dev
  nlohmann-json3-dev libisal-dev libopenblas-dev libcsv-dev libgraphviz-dev libvulkan-dev glslc
  libzstd-dev liblzma-dev libbz2-dev liblz4-dev libarchive-dev libutf8proc-dev libpng-dev)
# shellcheck disable=SC2034
TEST_PACKAGES=(libgtest-dev libhyperscan-dev libboost-graph-dev samtools bedtools seqkit tre-agrep
  zstd lz4 xz-utils bzip2 pkgconf)
# shellcheck disable=SC2034
TEST_TEXTS=(fortunes-de fortunes-ru fortunes-zh ragout-examples bowtie2-examples seqprep-data)
# shellcheck disable=SC2034
LINT_PACKAGES=(git clang-22 clang-format-22 clang-tidy-22 shellcheck)
DATA=build/data

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_install() {
  if ! command -v apt-get >/dev/null; then
    echo "dev: there is no apt here, so this assumes the equivalents of: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "dev: installing ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    "${missing[@]}" >/dev/null
}

install_build_tools() { apt_install "${BUILD_PACKAGES[@]}"; }

# Makes .venv from $PYTHON, and installs a requirements file in it once.
pip_install() {
  local stamp=.venv/installed-${1//\//-}
  if [[ ! -x .venv/bin/pip ]]; then
    [[ -n ${PYTHON:-} ]] || apt_install python3-dev python3-venv
    "${PYTHON:-python3}" -m venv .venv
  fi
  cmp -s "$1" "$stamp" && return
  .venv/bin/pip install -q --disable-pip-version-check -r "$1"
  cp "$1" "$stamp"
}

# Unpacks packages of real texts into $DATA. They are not installed: the genomes are in
# /usr/share/doc, which slim images discard.
fetch_data() {
  local package
  mkdir -p "$DATA"
  for package in "$@"; do
    [[ -e $DATA/$package.unpacked ]] && continue
    apt-cache show "$package" >/dev/null 2>&1 || as_root apt-get update -qq
    (cd "$DATA" && apt-get download -qq -o APT::Sandbox::User=root "$package")
    dpkg-deb -x "$DATA/$package"_*.deb "$DATA"
    rm "$DATA/$package"_*.deb
    touch "$DATA/$package.unpacked"
  done
}
