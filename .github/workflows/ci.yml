name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  # Warnings are denied, and each new Rust brings new ones. scripts/tools.sh pins Bicep for the same reason.
  RUSTUP_TOOLCHAIN: "1.95.0"

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: mamba-org/setup-micromamba@v3
      - name: Allow the tests their own network namespace
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/check.sh

  binaries:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, name: statecheck-linux-x86_64 }
          - { runner: ubuntu-24.04-arm, name: statecheck-linux-arm64 }
          - { runner: macos-15, name: statecheck-macos-arm64 }
          - { runner: windows-2022, name: statecheck-windows-x86_64.exe }
    runs-on: ${{ matrix.runner }}
    env:
      NAME: ${{ matrix.name }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --locked
      - name: Build, and run the demo
        run: |
          case $RUNNER_OS in
            Linux) binary=$(scripts/build.sh) ;;
            Windows) cargo build --release --locked && binary=target/release/statecheck.exe ;;
            *) cargo build --release --locked && binary=target/release/statecheck ;;
          esac
          cp "$binary" "$NAME"
          "./$NAME" demo
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.name }}
          path: ${{ matrix.name }}
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Pack the binary into a wheel, install that, and run the demo
        run: |
          python -m pip install --requirement scripts/wheel-packer.txt
          scripts/wheels.sh wheels "$NAME"
          python -m pip install --no-index wheels/*.whl
          statecheck demo
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.name }}
          path: wheels/*.whl
          if-no-files-found: error

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [check, binaries]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          path: release
          pattern: statecheck-*
          merge-multiple: true
      - uses: actions/download-artifact@v7
        with:
          path: release
          pattern: wheel-*
          merge-multiple: true
      - name: Check that the tag is the crate's version
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Publish the image, and pin the modules to it
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          scripts/publish.sh "ghcr.io/$GITHUB_REPOSITORY" --binary release/statecheck-linux-x86_64
          tar --create --gzip --file release/statecheck-bicep.tar.gz --directory dist bicep
      - uses: mamba-org/setup-micromamba@v3
      - name: Compile the modules that need no other file, pinned to this release's binary
        run: |
          source scripts/tools.sh
          need_bicep
          binary=statecheck-linux-x86_64
          url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME/$binary"
          scripts/publish.sh --release-url "$url" --binary "release/$binary" --out one-file
          cp one-file/*.json release/
      - name: Pack the Terraform provider
        run: scripts/provider.sh release release/statecheck-{linux-x86_64,linux-arm64,macos-arm64,windows-x86_64.exe}
      - name: Publish the release
        run: |
          (cd release && sha256sum -- statecheck-* *.json >SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" release/* --generate-notes

  # Off until the owner sets the variable: see "Releasing" in docs/maintainers/development.md.
  pypi:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: release
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      # PyPI trusts this job's OIDC token, so no secret is stored.
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          pattern: wheel-*
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
