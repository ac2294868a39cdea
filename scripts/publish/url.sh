# shellcheck shell=bash disable=SC2154,SC2034 # The variables are shared with publish.sh.
# Part of publish.sh: packs and pins a binary that is served from a URL instead of an image.

blob_pattern='^https://([a-z0-9]+)\.blob\.core\.[a-z.]+/([a-z0-9-]+)/([A-Za-z0-9_][A-Za-z0-9._/-]*)$'

# pin_url FILE sets `pinned`. The file is what `url` serves.
pin_url() {
  local checksum
  checksum=$(checksum_of "$1")
  pinned="{ kind: 'url', url: '$url', sha256: '$checksum' }"
}

pack_binary() {
  if [[ -z $binary ]]; then
    can_compile_here ||
      fail "--url needs the x86-64 Linux binary, which this machine cannot compile. Give --binary with a release's statecheck-linux-x86_64, or $az_only_advice"
    compile_here
  fi
  gzip -9 -n -c <"$binary" >"$out/statecheck.gz"
}

print_upload_instructions() {
  echo
  echo "Upload $out/statecheck.gz to $url."
  [[ $url =~ $blob_pattern ]] || return 0
  local account=${BASH_REMATCH[1]} container=${BASH_REMATCH[2]} blob=${BASH_REMATCH[3]} file in_group
  file=$(printf %q "$out/statecheck.gz")
  in_group="--resource-group \"${group:-\$GROUP}\""
  # With the account key, the user needs no data role and no wait for one. The key is passed in a variable, so that it
  # is never shown.
  cat <<TEXT
If you have no such account and container, make them. Anyone can then read the container's blobs:

  az storage account create $in_group --name $account --sku Standard_LRS --min-tls-version TLS1_2 --allow-blob-public-access true --output none
  az storage container-rm create $in_group --storage-account $account --name $container --public-access blob --fail-on-exist --output none

Then upload:

  AZURE_STORAGE_KEY=\$(az storage account keys list $in_group --account-name $account --query '[0].value' --output tsv) \\
    az storage blob upload --account-name $account --container-name $container --name $blob --file $file --output none

If the container is private, give the module the blob's URL with a SAS, as sasUrl.
TEXT
}
