# A sweep in three shards. Copy it to .github/workflows, and change the build step, the command and
# the runners' labels. cufault has to be installed on those runners.
name: Faults
on: [push, pull_request]

permissions:
  contents: read

jobs:
  # Once, because `cufault merge` does not pass shards that ran different builds.
  build:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
      - name: Build
        run: make app
      - uses: actions/upload-artifact@v4
        with:
          name: app
          path: app

  sweep:
    needs: build
    runs-on: [self-hosted, linux]
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: app
      - name: Sweep
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        # The merge judges findings (1) and doubts (3).
        run: |
          chmod +x app
          cufault doctor
          cufault sweep --shard "$SHARD/$SHARDS" --json "shard-$SHARD.json" -- ./app ||
            case $? in 1 | 3) ;; *) exit 1 ;; esac
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: |
            shard-${{ matrix.shard }}.json
            cufault-out

  merge:
    needs: sweep
    if: ${{ !cancelled() }}
    runs-on: [self-hosted, linux]
    steps:
      # This also clears away the reports of an earlier run.
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - name: Merge
        run: cufault merge shard-*.json --junit report.xml --html report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: |
            report.*
            cufault-out
