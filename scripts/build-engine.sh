#!/usr/bin/env bash
# Compiles tests/deployment/engine against the template engine in the Bicep package, with the .NET that comes with it.
# Prints the path of the program as the last line.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/tools.sh
need_bicep >&2

dotnet=$tools/bicep/lib/dotnet
bicep=$tools/bicep/libexec/bicep
out=${CARGO_TARGET_DIR:-target}/template-engine
rm -rf "$out"
mkdir -p "$out"
out=$(realpath "$out")

# .NET looks for libraries beside the program.
ln -s "$bicep"/*.dll "$out"
cp "$bicep/bicep.runtimeconfig.json" "$out/engine.runtimeconfig.json"

references=()
for library in "$dotnet"/packs/Microsoft.NETCore.App.Ref/*/ref/*/*.dll \
  "$bicep"/{Azure.Deployments.{Core,Expression,Templates},Microsoft.WindowsAzure.ResourceStack,Newtonsoft.Json}.dll; do
  references+=("-reference:$library")
done
# Warnings 1701 and 1702 only say that the libraries were built for an older .NET.
"$dotnet/dotnet" "$dotnet"/sdk/*/Roslyn/bincore/csc.dll -nologo -warnaserror -nowarn:1701,1702 \
  "${references[@]}" "-out:$out/engine.dll" tests/deployment/engine/*.cs >&2

printf '#!/usr/bin/env bash\nDOTNET_ROLL_FORWARD=Major DOTNET_LTTNG=0 exec %q %q\n' "$dotnet/dotnet" "$out/engine.dll" >"$out/engine"
chmod +x "$out/engine"
echo "$out/engine"
