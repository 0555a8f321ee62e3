# This file's name is part of the identity that consumers trust.
name: goldseal release
on:
  push: { branches: [main] }
  schedule: [{ cron: "17 4 * * 1" }]
permissions: {}
jobs:
  release:
    runs-on: ubuntu-latest
    permissions: { contents: write, packages: write, id-token: write }
    steps:
      - { uses: actions/checkout@v5, with: { fetch-depth: 0, persist-credentials: false } }
      - uses: ./.github/actions/goldseal
        with:
          args: release --junit .goldseal/junit.xml ${{ github.event.schedule && '--bump patch --no-cache' || '' }}
      - {
          uses: actions/upload-artifact@v4,
          if: always(),
          with: { name: junit, path: .goldseal/junit.xml, include-hidden-files: true },
        }
