import { ADDED_DIGEST, form, NAME, TAG, TAG_ALONE } from '../../support/pin-forms.ts';
import { OLD } from '../../support/pins.ts';

form('a tag in a variable of another file', {
  'main.tf': `# é🚀\nlocals {\n  image = "\${local.names.tools}:\${var.tag}"\n  names = { tools = "${NAME}" }\n}\n`,
  'variables.tf': `variable "tag" {\n  default = "${TAG}"\n}\n`,
});
form('a tag that something else also reads', {
  'main.tf': `locals {\n  image = "${NAME}:\${var.tag}${ADDED_DIGEST}"\n}\n`,
  'outputs.tf': 'output "version" {\n  value = var.tag\n}\n',
  'terraform.tfvars': `tag = "${TAG_ALONE}"\n`,
});
form('tfvars, lists, calls and conditions', {
  'prod.tfvars': 'runner = "«»"\n',
  'main.tofu': `
resource "aws_ecs_task_definition" "a" {
  container_definitions = jsonencode([{ name = "a", image = "«»" }])
  images                = ["«»", var.edge ? "«»" : "alpine:3"]
}
`,
});
form('JSON in a heredoc', { 'main.tf': 'locals {\n  containers = <<-JSON\n    [{ "image": "«»" }]\n  JSON\n}\n' });
form(
  'a comparison',
  { 'main.tf': `locals {\n  is_old = var.image == "${OLD}"\n}\n` },
  { warnings: ['main.tf:2: cannot pin'] },
);
form(
  'a file that does not parse',
  { 'broken.tf': `locals {\n  a = "${OLD}" }}\n`, 'main.tf': 'locals {\n  a = "«»"\n}\n' },
  { warnings: ['broken.tf:2: not read: this is not valid HCL'] },
);
