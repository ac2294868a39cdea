# shellcheck shell=bash
# Sourced by the other scripts. Installs missing tools, into the git-ignored .tools if possible, and reports each one.

tools="$PWD/.tools"
mkdir -p "$tools/bin"
export PATH="$tools/bin:$PATH:/usr/sbin:/sbin"

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# from_conda FOLDER PACKAGE [OPTION]...
from_conda() {
  local conda
  conda=$(command -v micromamba mamba conda | head -n 1) || true
  if [[ -z $conda ]]; then
    echo "error: $2 is missing; install it, or install micromamba so that this script can" >&2
    exit 1
  fi
  echo "installing $2 from conda-forge into .tools/$1"
  rm -rf "${tools:?}/$1"
  "$conda" create --yes --quiet --prefix "$tools/$1" --override-channels --channel conda-forge "${@:2}"
}

# need_conda COMMAND[=PACKAGE]...
need_conda() {
  local wanted command
  for wanted in "$@"; do
    command=${wanted%%=*}
    "$command" --version >/dev/null 2>&1 && continue
    from_conda "$command" "${wanted#*=}"
    add_launcher "$command"
  done
}

# Always uses our own pinned Bicep, because warnings are errors here and each Bicep release adds new warnings.
need_bicep() {
  "$tools/bin/bicep" --version >/dev/null 2>&1 && return
  from_conda bicep bicep=0.29.47
  add_launcher bicep
}

add_launcher() {
  launcher "$1" >"$tools/bin/$1"
  chmod +x "$tools/bin/$1"
  hash -r
}

# OpenTofu needs the real provider to validate the example, and to print a state that holds its resources.
need_azurerm() {
  [[ -d $tools/azurerm/plugins ]] || from_conda azurerm 'terraform-provider-azurerm=4' --no-deps
}

launcher() {
  echo '#!/usr/bin/env bash'
  if [[ $1 == bicep ]]; then
    # The conda package includes a newer .NET than Bicep requires.
    printf 'export CONDA_PREFIX=%q DOTNET_ROOT=%q\n' "$tools/bicep" "$tools/bicep/lib/dotnet"
    echo 'export DOTNET_ROLL_FORWARD=Major DOTNET_CLI_TELEMETRY_OPTOUT=true DOTNET_LTTNG=0'
  fi
  printf 'exec %q "$@"\n' "$tools/$1/bin/$1"
}

# need_apt COMMAND=PACKAGE... installs the tools that depend on the system's libraries and settings.
need_apt() {
  local wanted
  for wanted in "$@"; do
    command -v "${wanted%%=*}" >/dev/null || from_apt "${wanted#*=}"
  done
}

from_apt() {
  echo "installing $1 with apt-get"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$1" >/dev/null
}

# Installs wheel, which packs the wheels, and uv and pipx, the two installers that the manual names.
need_wheel_tools() {
  "$tools/bin/wheel" version >/dev/null 2>&1 && return
  # Debian's Python cannot make an environment without this package.
  python3 -c 'import ensurepip' 2>/dev/null || from_apt python3-venv
  echo "installing wheel, uv and pipx with pip into .tools/wheel"
  python3 -m venv --clear "$tools/wheel"
  "$tools/wheel/bin/pip" install --quiet --disable-pip-version-check --no-compile \
    --requirement scripts/wheel-packer.txt uv==0.13.15 pipx==1.21.8
  ln -sf "$tools"/wheel/bin/{uv,uvx,pipx,wheel} "$tools/bin/"
  hash -r
}

# Azurite requires Node 22 or later.
need_node() {
  local version
  version=$(node --print 'parseInt(process.versions.node)' 2>/dev/null) || version=0
  ((version >= 22)) && command -v npm >/dev/null && return
  from_conda node nodejs=22
  ln -sf "$tools"/node/bin/{node,npm} "$tools/bin/"
  hash -r
}

# Installs Azurite, Microsoft's storage emulator. The --before date pins the versions of its dependencies.
need_azurite() {
  need_node
  [[ -x $tools/bin/azurite ]] && return
  echo "installing Azurite with npm into .tools/azurite"
  npm install --prefix "$tools/azurite" --loglevel error --ignore-scripts --no-audit --no-fund --no-update-notifier \
    --no-package-lock --before 2026-09-01 azurite@3.37.0
  ln -sf "$tools/azurite/node_modules/.bin/azurite" "$tools/bin/"
}

# The package is unpacked instead of installed, because installing it would start a service.
need_registry() {
  command -v docker-registry >/dev/null && return
  echo "unpacking Debian's docker-registry into .tools/registry"
  as_root apt-get update -qq
  mkdir -p "$tools/registry"
  (cd "$tools/registry" && apt-get download -qq docker-registry && dpkg-deb --extract docker-registry_*.deb .)
  ln -sf "$tools/registry/usr/bin/docker-registry" "$tools/bin/"
}

# Runs a command with no network but loopback, so that nothing can reach Azure by mistake.
isolated() {
  local flags=(--net)
  ((EUID == 0)) || flags+=(--map-root-user)
  # shellcheck disable=SC2016 # The inner shell expands it.
  unshare "${flags[@]}" bash -c 'ip link set lo up && exec "$@"' isolated "$@"
}
