package schema

import (
	"testing"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/redact"
)

func TestRedactorHearsEachSensitiveValue(t *testing.T) {
	config, diags := LoadSnapshot(filesOf(`
-- main.hcl --
variable "token" { sensitive = true }
variable "login" {
  sensitive = true
  default   = { user = "bluefin", pins = [90210] }
}
module "m" {
  source = "./m"
  key    = "mackerel"
}
locals {
  marked   = sensitive("halibut")
  nested   = { loud = [upper(var.token)] }
  rendered = templatefile("t", { token = var.token, login = var.login })
  public   = nonsensitive(substr(md5(var.token), 0, 8))
}
output "rendered" {
  value     = local.rendered
  sensitive = true
}
-- m/main.hcl --
variable "key" { sensitive = true }
-- t --
readinessProbe ${token} ${strrev(token)} %{ for pin in login.pins }${pin}%{ endfor }
`), testTypes)
	var r redact.Redactor
	config.SetRedactor(&r)
	vars, binding := config.Bind([]Input{{Name: "token", Text: "swordfish"}})
	outputs, walking := config.Walk(vars, func(*Instance) hcl.Diagnostics { return nil })
	if diags = append(append(diags, binding...), walking...); len(diags) > 0 {
		t.Fatal(diags)
	}
	for _, secret := range []string{"swordfish", "bluefin", "90210", "mackerel", "halibut", "SWORDFISH", "hsifdrows"} {
		if r.Text(secret) != SensitiveText {
			t.Errorf("%s is not redacted", secret)
		}
	}
	rendered := unmarked(outputs["rendered"]).AsString()
	if got := r.Text("15b29ffd " + rendered); got != "15b29ffd readinessProbe (sensitive) (sensitive) (sensitive)\n" {
		t.Errorf("got %q", got)
	}
}
