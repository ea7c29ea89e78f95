cell "fixed_hold" {
  on      = kube_vip.lb
  runs    = 6
  warmups = 0

  fault "zone_loss" { hold = "35s" }
}
