name: goldseal build
on: pull_request
permissions: { contents: read, packages: read }
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - { uses: actions/checkout@v5, with: { fetch-depth: 0 } }
      - { uses: ./.github/actions/goldseal, with: { args: build --junit .goldseal/junit.xml } }
      - {
          uses: actions/upload-artifact@v4,
          if: always(),
          with: { name: junit, path: .goldseal/junit.xml, include-hidden-files: true },
        }
      - { uses: ./.github/actions/goldseal, with: { args: check } }
