# shellcheck shell=bash disable=SC2154 # The variables are shared with publish.sh.
# Part of publish.sh: compiles the pinned main.bicep and azResourceStateCheck.bicep into one JSON file each.

compiled_modules=(statecheck.json azResourceStateCheck.json)

# A user's spec file, or a compiled copy of the PowerShell module, could easily have one of these names.
refuse_to_replace_other_files() {
  local file
  for file in "${compiled_modules[@]}"; do
    if [[ -e $out/$file ]] && ! grep -q 'Where the script gets statecheck' "$out/$file"; then
      fail "$out/$file exists and was not written by this script; move it, or choose another --out" 2
    fi
  done
}

# compile_module MODULE FILE
compile_module() {
  if has bicep; then
    bicep build "$out/bicep/$1" --outfile "$work/$2" >&2
  elif has az; then
    az bicep build --file "$out/bicep/$1" --outfile "$work/$2" >&2
  else
    return 1
  fi
}

write_compiled_modules() {
  local file problem
  # Remove the files of an earlier run, which are pinned to another source.
  for file in "${compiled_modules[@]}"; do
    rm -f "$out/$file"
  done
  if compile_module main.bicep statecheck.json && compile_module azResourceStateCheck.bicep azResourceStateCheck.json; then
    for file in "${compiled_modules[@]}"; do
      mv "$work/$file" "$out/$file"
    done
    print_compiled_module_usage
    return
  fi
  problem="statecheck.json and azResourceStateCheck.json could not be compiled. Install Bicep 0.29 or later, or az, and run this again"
  # A release must include these files, so this is an error for a release. Other users can still use the folder of
  # modules.
  [[ $is_release == false ]] || fail "$problem"
  echo "warning: $problem. The modules in $out/bicep work without them." >&2
}

print_compiled_module_usage() {
  echo "$out/statecheck.json and $out/azResourceStateCheck.json use it too, and each is self-contained."
  [[ $publishes_modules == false ]] || return 0
  cat <<TEXT

Copy statecheck.json beside your template, paste this, and give whatever must wait dependsOn: [ready]

  module ready 'statecheck.json' = {
    name: 'ready'
    params: { name: 'ready', resourceId: YOUR_RESOURCE.id }
  }
TEXT
}
