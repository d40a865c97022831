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

  archive:
    needs: test
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu, flags: -Ctarget-feature=+crt-static -Crelocation-model=static }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, flags: -Ctarget-feature=+crt-static -Crelocation-model=static }
          - { os: macos-latest, target: aarch64-apple-darwin, flags: "" }
          - { os: macos-latest, target: x86_64-apple-darwin, flags: "" }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, flags: -Ctarget-feature=+crt-static }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.flags }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: cargo build --locked --release --target "$TARGET"
      - if: runner.os == 'Linux'
        run: file "target/$TARGET/release/ghost-setup" | grep static
      - name: Pack
        run: |
          name=ghost-setup-$TARGET
          mkdir "$name" dist
          cp README.md LICENSE "$name"
          if [ "$RUNNER_OS" = Windows ]; then
            cp "target/$TARGET/release/ghost-setup.exe" "$name"
            7z a "dist/$name.zip" "$name"
          else
            cp "target/$TARGET/release/ghost-setup" "$name"
            tar -czf "dist/$name.tar.gz" "$name"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum ghost-setup-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ghost-setup-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
