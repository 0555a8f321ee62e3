modules:
  greeting:
    system: generic

stacks:
  staging:
    path: live/staging
    paths: [modules/greeting]
    secrets: { TF_VAR_api_key: "env:API_KEY" }
    stateEncryption: env:STATE_PASSPHRASE
    backend: gitlab
  prod:
    path: live/prod
    paths: [modules/greeting]
    needs: [staging]
    secrets: { TF_VAR_api_key: "env:API_KEY" }
    stateEncryption: env:STATE_PASSPHRASE
    backend: gitlab
    protect: [module.greeting]
