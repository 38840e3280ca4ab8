# shellcheck shell=bash
# Installs what ./dev needs and does not find. Sourced from the project's root.

LIBRARIES=(libhwy-dev libtbb-dev libfmt-dev libcli11-dev nlohmann-json3-dev libisal-dev
  libopenblas-dev libcsv-dev libgraphviz-dev libzstd-dev liblzma-dev libbz2-dev liblz4-dev
  libarchive-dev libutf8proc-dev libpng-dev)
BUILD_PACKAGES=(g++ cmake ninja-build ccache libvulkan-dev glslc nettle-dev "${LIBRARIES[@]}")
# shellcheck disable=SC2034
TEST_PACKAGES=(libgtest-dev libhyperscan-dev libboost-graph-dev samtools bedtools seqkit tre-agrep
  zstd lz4 xz-utils bzip2 pkgconf)
# shellcheck disable=SC2034
TEST_TEXTS=(fortunes-de fortunes-ru fortunes-zh ragout-examples bowtie2-examples seqprep-data
  genometools-common)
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

# Unpacks the packages for another architecture, with all that they need, into a folder. apt has a
# state of its own there, so this machine's packages stay as they are.
fetch_sysroot() {
  local root=$1 architecture=$2 package link
  [[ $(cat "$root/packages" 2>/dev/null) == "${*:3}" ]] && return
  mkdir -p "$root"/apt/{lists,cache/archives}/partial
  touch "$root/apt/status"
  local apt=(apt-get -qq -o APT::Sandbox::User=root -o "APT::Architecture=$architecture"
    -o "APT::Architectures=$architecture" -o "Dir::State=$root/apt"
    -o "Dir::State::status=$root/apt/status" -o "Dir::Cache=$root/apt/cache")
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends "${@:3}"
  for package in "$root"/apt/cache/archives/*.deb; do dpkg-deb -x "$package" "$root"; done
  find "$root" -lname '/*' | while read -r link; do ln -sfnr "$root$(readlink "$link")" "$link"; done
  rm -r "$root/apt"
  echo "${*:3}" >"$root/packages"
}
