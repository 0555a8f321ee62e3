name: goldseal bump
on:
  schedule: [{ cron: "43 5 * * *" }]
  workflow_dispatch:
permissions: { contents: read }
jobs:
  bump:
    runs-on: ubuntu-latest
    steps:
      - { uses: actions/checkout@v5, with: { fetch-depth: 0, persist-credentials: false } }
      # The workflow's own token cannot change workflow files, and its pull requests run no checks by themselves.
      - { uses: ./.github/actions/goldseal, with: { args: bump, token: "${{ secrets.BUMP_TOKEN }}" } }
