# shellcheck shell=bash disable=SC2154 # The variables are shared with publish.sh.
# Part of publish.sh: writes and publishes the Bicep modules, with the published image or URL as their default source.

write_pinned_modules() {
  local pinned=$1 module
  # Bicep's linter warns about any Azure host name in a template, such as a blob's. In sed's replacement text, a line
  # break must follow a backslash.
  local no_warning=$'#disable-next-line no-hardcoded-env-urls\\\n'
  cp -R "$root/bicep" "$work/bicep"
  while IFS= read -r -d '' module; do
    tr -d '\r' <"$module" | sed "s|^param source sourceType\$|$no_warning& = $pinned|" >"$work/pinned"
    cp "$work/pinned" "$module"
  done < <(find "$work/bicep" -name '*.bicep' -print0)
  echo "$pinned" >"$work/bicep/PINNED"
  rm -rf "$out/bicep"
  mv "$work/bicep" "$out/bicep"
}

# A repository's name must be in lower case.
address_of() { echo "br:$repository/$(lower "$1"):$version"; }

publish_module() {
  local file=$out/bicep/$1.bicep
  if has bicep; then
    bicep publish "$file" --target "$(address_of "$1")" --force
  else
    # az installs Bicep if it has to.
    az bicep publish --file "$file" --target "$(address_of "$1")" --force
  fi
}

publish_modules() {
  local module
  for module in main task identity azResourceStateCheck; do
    publish_module "$module" >&2 ||
      fail "$module.bicep could not be published; the reason is above. It needs Bicep 0.29 or later ('az bicep upgrade'), 'az login' and the right to push. Or copy $out/bicep into your project, which needs none of that$push_permission_hint"
  done
  cat <<TEXT

The modules are published. Paste this into your template, and give whatever must wait dependsOn: [ready]

  module ready '$(address_of main)' = {
    name: 'ready'
    params: { name: 'ready', resourceId: YOUR_RESOURCE.id }
  }

Where storage shared keys are banned:  $(address_of task)
One identity for several waits:        $(address_of identity)
In place of the PowerShell module:     $(address_of azResourceStateCheck)
TEXT
  [[ -n $registry_id ]] || echo "The task must also be given this registry's resource id, as registryId."
}

print_pull_role_note() {
  echo
  echo "Each wait's identity gets two roles on the registry, which stay there when the wait's group is deleted."
  echo "Waits that share one identity (identity.bicep) get them only once."
}
