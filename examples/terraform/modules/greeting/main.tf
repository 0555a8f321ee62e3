terraform {
  required_version = ">= 1.7"
}

variable "name" {
  description = "Who is greeted"
  type        = string
}

resource "terraform_data" "greeting" {
  input = "Hello, ${var.name}"
}

output "text" {
  description = "The greeting"
  value       = terraform_data.greeting.output
}
