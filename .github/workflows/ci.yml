name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked

  packages:
    needs: test
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: bash packaging/build dist "$TARGET"
      - name: Pack the bare executable
        run: |
          name=ghost-setup-$TARGET
          mkdir "$name"
          cp README.md LICENSE "$name"
          built=target/$TARGET/release
          if [ "$RUNNER_OS" = Windows ]; then
            cp "$built/ghost-setup.exe" "$name"
            7z a "dist/$name.zip" "$name"
          else
            cp "$built/ghost-setup" "$name"
            tar -czf "dist/$name.tar.gz" "$name"
          fi
      - name: Try the executable that was packed
        run: |
          program=$PWD/ghost-setup-$TARGET/ghost-setup
          export HOME=$RUNNER_TEMP/home USERPROFILE=$RUNNER_TEMP/home
          mkdir "$HOME" "$RUNNER_TEMP/project"
          cd "$RUNNER_TEMP/project"
          git init --quiet
          "$program" init --yes --level 4 --platform claude,custom
          "$program" doctor
      # Every target makes the same launcher for npm, and the release takes one.
      - if: matrix.target != 'x86_64-unknown-linux-gnu'
        run: rm dist/ghost-setup-[0-9]*.tgz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: packages
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum ghost?setup-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ghost?setup-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
