cell "lateness" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  clients {
    count = 1
    every = "1ms"
  }

  fault "none" { hold = "15s" }
}
