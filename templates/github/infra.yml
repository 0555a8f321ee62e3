# Pull requests get a preview. Started by hand, it seals a plan and applies it.
# Give the environment required reviewers: without them, nobody reads that plan before it is applied.
name: goldseal STACK
on: [pull_request, workflow_dispatch]
permissions: {}
jobs:
  preview:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions: { contents: read, pull-requests: write }
    steps:
      - &checkout { uses: actions/checkout@v5, with: { fetch-depth: 0 } }
      - &tofu { uses: opentofu/setup-opentofu@v1, with: { tofu_wrapper: false } }
      - { uses: ./.github/actions/goldseal, with: { args: infra plan STACK } }

  plan:
    if: github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    permissions: { contents: read, id-token: write }
    env: &secrets
      PLAN_PASSPHRASE: ${{ secrets.PLAN_PASSPHRASE }}
    steps:
      - *checkout
      - *tofu
      - { uses: ./.github/actions/goldseal, with: { args: infra plan STACK } }
      - run: cat .goldseal/STACK.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with: { name: plan, path: .goldseal/STACK.plan.json, include-hidden-files: true, retention-days: 1 }

  apply:
    needs: plan
    runs-on: ubuntu-latest
    environment: "STACK"
    concurrency: apply-STACK
    permissions: { contents: write }
    env: *secrets
    steps:
      - *checkout
      - *tofu
      - { uses: actions/download-artifact@v4, with: { name: plan, path: .goldseal } }
      - { uses: ./.github/actions/goldseal, with: { args: infra apply STACK } }
