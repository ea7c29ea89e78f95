# A variable of the type list(string), with n items.

variable "n" {
  type = number
}

locals {
  items = flatten([for i in range(var.n / 100) : [for j in range(100) : "item-${i}-${j}"]])
}

module "typed" {
  source = "./typed"

  items = local.items
}

output "n" { value = module.typed.n }
