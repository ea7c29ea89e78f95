# The functions that convert or search a collection, each with n items.

variable "n" {
  type = number
}

locals {
  items = flatten([for i in range(var.n / 100) : [for j in range(100) : "item-${i}-${j}"]])
}

output "n" {
  value = min([for result in [
    tolist(local.items), tomap({ for item in local.items : item => item }), distinct(local.items), sort(local.items), compact(local.items),
    setunion(local.items, ["item-0-0"]), setproduct(local.items, ["a"]), zipmap(local.items, local.items),
    matchkeys(local.items, local.items, local.items), split(",", join(",", local.items)), var.n > 0 ? local.items : [],
  ] : length(result)]...)
}
