# The clients change faster than our pins. This finds a release that breaks the hooks before users do.
name: Newest clients

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  scenarios:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Allow the namespace that cuts the clients off from the network
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/real-clients --newest
