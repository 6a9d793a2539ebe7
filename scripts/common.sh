# shellcheck shell=bash
# What the other scripts share. Sourcing it makes the project's root the working folder.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 2

cache=${XDG_CACHE_HOME:-$HOME/.cache}/spvguard

say() { printf '\n== %s\n' "$*" >&2; }

fail() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 2
}

# Prints the comment that opens the calling script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$@"; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    command -v sudo >/dev/null || fail "there is no sudo. As root, run: $*"
    sudo "$@"
  fi
}

# Runs apt-get or dpkg. They refuse to run beside each other, so CI's stages take turns.
package_tool() { as_root flock /var/lib/dpkg env DEBIAN_FRONTEND=noninteractive "$@"; }

# Installs those of the Debian packages that are missing. Elsewhere, CMake says what it cannot find.
install_packages() {
  local package missing=()
  command -v apt-get >/dev/null || return 0
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || command -v sudo >/dev/null || fail "there is no sudo. As root, run: apt-get install ${missing[*]}"
  say "Installing ${missing[*]}"
  # One stale repository should not stop an install from the others.
  package_tool apt-get -qq update || true
  package_tool apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends --no-remove "${missing[@]}" \
    >/dev/null || fail "could not install ${missing[*]}"
}

install_build_packages() {
  install_packages g++ cmake ninja-build libvulkan-dev libvulkan-volk-dev spirv-headers spirv-tools glslang-tools \
    glslang-dev libxxhash-dev libtomlplusplus-dev libcli11-dev nlohmann-json3-dev zlib1g-dev libutfcpp-dev \
    libpugixml-dev libb64-dev libpng-dev libgtest-dev libgmock-dev python3 mesa-vulkan-drivers spirv-cross bubblewrap
}

# conda_environment NAME PACKAGE... makes $cache/NAME, unless it holds every PACKAGE (or PACKAGE=VERSION) already.
conda_environment() {
  local prefix=$cache/$1 package pattern verb=
  shift
  for package; do
    [[ $package == *=* ]] && pattern="${package/=/-}[.-]*" || pattern="$package-[0-9]*"
    compgen -G "$prefix/conda-meta/$pattern.json" >/dev/null || verb=install
  done
  # The mark is there from before the first package until after the last, so an interrupted set-up starts again.
  [[ -d $prefix/conda-meta && ! -e $prefix.incomplete ]] || verb=create
  [[ $verb ]] || return 0
  command -v micromamba >/dev/null || fail "micromamba is needed to install $* from conda-forge"
  say "Installing $* into $prefix"
  mkdir -p "$cache"
  [[ $verb == install ]] || rm -rf "$prefix"
  touch "$prefix.incomplete"
  micromamba "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" ||
    fail "could not install $*"
  rm "$prefix.incomplete"
}

install_current_stack() {
  conda_environment current mesa-lavapipe mesalib libvulkan-loader libvulkan-headers vulkan-validation-layers \
    vulkan-tools spirv-tools spirv-headers glslang
}

# Prints the manifest of the lavapipe under a prefix.
lavapipe_in() {
  local manifest
  for manifest in "$1/share/vulkan/icd.d/lvp_icd.$(uname -m).json" "$1/share/vulkan/icd.d/lvp_icd.json"; do
    [[ -e $manifest ]] && echo "$manifest" && return
  done
  fail "lavapipe, Mesa's software Vulkan driver, is not in $1/share/vulkan/icd.d"
}

# These two run a command on one stack's loader and lavapipe.
on_system_stack() {
  local driver
  driver=$(lavapipe_in /usr) || exit
  VK_DRIVER_FILES=$driver VK_ICD_FILENAMES=$driver "$@"
}

on_current_stack() {
  local driver
  driver=$(lavapipe_in "$cache/current") || exit
  VK_DRIVER_FILES=$driver LD_LIBRARY_PATH=$cache/current/lib \
    XDG_DATA_DIRS=$cache/current/share:${XDG_DATA_DIRS:-/usr/local/share:/usr/share} "$@"
}

# Builds the targets in ./build. A folder that is configured already keeps its options.
build() {
  say "Building"
  [[ -e build/build.ninja || -e build/Makefile ]] || cmake --preset default --log-level=WARNING
  cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
}
