# After a change here, run: node scripts/lock-tools.js
channels: [conda-forge]
dependencies:
  # renovate: datasource=conda depName=conda-forge/nodejs
  - nodejs==24.16.0
