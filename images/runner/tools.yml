# After a change here, run: node scripts/lock-tools.js
channels: [conda-forge]
dependencies:
  # renovate: datasource=conda depName=conda-forge/age
  - age==1.3.1
  # renovate: datasource=conda depName=conda-forge/go-sops
  - go-sops==3.13.1
  # renovate: datasource=conda depName=conda-forge/go-yq
  - go-yq==4.53.2
  # renovate: datasource=conda depName=conda-forge/opentofu
  - opentofu==1.11.5
  # renovate: datasource=conda depName=conda-forge/tflint
  - tflint==0.62.1
  # renovate: datasource=conda depName=conda-forge/trivy
  - trivy==0.70.0
