# A set of n strings.

variable "n" {
  type = number
}

locals {
  items = flatten([for i in range(var.n / 100) : [for j in range(100) : "item-${i}-${j}"]])
}

output "n" { value = length(toset(local.items)) }
