run "greets_by_name" {
  variables {
    name = "Ada"
  }

  assert {
    condition     = output.text == "Hello, Ada"
    error_message = "The greeting does not hold the name."
  }
}
