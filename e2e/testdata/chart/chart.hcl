chart "app" {
  path      = "chart/app"
  namespace = "charted"
  values    = { colour = "red", check = "help" }
}

manifest "chart" {
  cluster = cluster.lab
  from    = chart.app
  images  = { server = image.server }
}
