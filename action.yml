name: goldseal
description: Version, build, test, sign, tag, pin and verify the images that CI jobs run in
inputs:
  args:
    description: The command and its arguments, separated by spaces, or else one on each line. No shell reads them.
    required: true
  token:
    description: For the repository and ghcr.io. Bumps need one that may open pull requests and change workflows.
    default: ${{ github.token }}
  working-directory:
    description: Where goldseal runs
    default: .
outputs:
  stdout:
    description: What the command printed
runs:
  using: node24
  main: templates/github/action.mjs
