import type { Environment } from '../../core/ci.ts';

const WITHHELD = [
  // Inside, goldseal is no CI job, and has no signer or trust root but the sandbox's.
  /^(GITLAB_CI|GITHUB_ACTIONS|GITEA_ACTIONS)$/,
  /^(GOLDSEAL_(?!DEBUG$)|SIGSTORE_|COSIGN_|ACTIONS_)/,
  // Forges, and git settings that lead back to the real repository or carry its credentials.
  /^(CI|GITLAB|GL|GITHUB|GH|GITEA|FORGEJO|BITBUCKET|RENOVATE)_(.*_)?(TOKEN|PASSWORD|JWT|JWT_V\d|PAT|KEY)$/,
  /^(CI_REPOSITORY_URL|CI_REGISTRY_USER|CI_API_V4_URL|SSH_AUTH_SOCK)$/,
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|ASKPASS|CONFIG_(COUNT|KEY_\d+|VALUE_\d+|PARAMETERS))$/,
  // Vault, clouds and Terraform's backends.
  /^(VAULT|BAO|AWS|GOOGLE|GCLOUD|GCP|CLOUDSDK|AZURE|ARM|ALICLOUD|DIGITALOCEAN|HCLOUD|CLOUDFLARE|TFE)_/,
  /^(TF_TOKEN_|TF_HTTP_|CONSUL_|PG_CONN_STR$|PGPASSWORD$|KUBECONFIG$|KUBE_)/,
];

/** Changes to the environment that keep credentials out. Other variables pass: builds read them. */
export function withoutCredentials(env: Environment): Environment {
  const withheld = Object.keys(env).filter((name) => WITHHELD.some((pattern) => pattern.test(name)));
  return Object.fromEntries(withheld.map((name) => [name, undefined]));
}
