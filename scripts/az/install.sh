# shellcheck shell=bash
# Sourced after scripts/tools.sh. az takes more than a gigabyte, so only the scripts that need it install it.

export AZ_VERSION=2.91.0 AZ_HOME="${tools:?}/az"

need_az() {
  # Detects az by its files, since az asks the internet for updates even when it only prints its version.
  compgen -G "$AZ_HOME/lib/python*/site-packages/azure_cli-$AZ_VERSION.dist-info" >/dev/null && return
  echo "installing azure-cli $AZ_VERSION into .tools/az"
  python3 -m venv --clear "$AZ_HOME"
  "$AZ_HOME/bin/pip" install --quiet uv
  "$AZ_HOME/bin/uv" pip install --quiet --system-certs --compile-bytecode --python "$AZ_HOME" --prerelease=allow "azure-cli==$AZ_VERSION"
  "$AZ_HOME/bin/pip" uninstall --quiet --yes uv
}
