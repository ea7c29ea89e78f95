package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/hcl/v2"

	"vlab/cmd/vlab/internal/view"
	"vlab/internal/mutate"
	"vlab/providers"
	"vlab/schema"
)

// validateIn does what vlab validate does in a folder, and returns what it would complain of.
func validateIn(t *testing.T, dir string) (complaints string) {
	t.Helper()
	workspace, err := providers.Open(dir, hclog.NewNullLogger())
	if err != nil {
		t.Fatal(err)
	}
	config, loading := schema.Load(dir, workspace.Engine.Types())
	vars, binding := config.Bind(nil)
	return problemsText(config.Files(), schema.Tidy(slices.Concat(loading, binding, workspace.Engine.Validate(config, vars))))
}

func validateText(t *testing.T, dir, text string) (complaints string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return validateIn(t, dir)
}

func problemsText(files map[string]*hcl.File, diags hcl.Diagnostics) string {
	var b strings.Builder
	view.New(&b, &b, true).Problems(files, diags)
	return b.String()
}

var hclBlock = regexp.MustCompile("(?ms)^ *```hcl( fragment)?\n(.*?)^ *```$")

var extendsExample = regexp.MustCompile(`^# extends (\S+)`)

// validateBeside returns the complaints about an example with one more file, unless the example alone has the same.
func validateBeside(t *testing.T, example, text string) (complaints string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	alone := validateIn(t, dir)
	if err := os.WriteFile(filepath.Join(dir, "added.hcl"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	if complaints = validateIn(t, dir); complaints == alone {
		return ""
	}
	return complaints
}

// Each hcl block in the docs is a lab. One whose fence says "hcl fragment" is only parsed. One that starts with
// "# continued" is added to the lab before it, and one that starts with "# extends examples/NAME" to that example.
func TestDocsAreValid(t *testing.T) {
	blocks := 0
	for _, page := range manualPages(t, os.DirFS(docsRoot)) {
		data, err := os.ReadFile(filepath.Join(docsRoot, page))
		if err != nil {
			t.Fatal(err)
		}
		text, lab := string(data), ""
		for _, at := range hclBlock.FindAllStringSubmatchIndex(text, -1) {
			blocks++
			var complaints string
			switch block := text[at[4]:at[5]]; {
			case at[2] >= 0:
				layout, diags := schema.LayOutStream("fragment", strings.NewReader(block))
				complaints = problemsText(map[string]*hcl.File{"fragment": layout.Source}, diags)
			case strings.HasPrefix(strings.TrimSpace(block), "# continued"):
				lab += block
				complaints = validateText(t, t.TempDir(), lab)
			case extendsExample.MatchString(block):
				complaints = validateBeside(t, filepath.Join(docsRoot, extendsExample.FindStringSubmatch(block)[1]), block)
			default:
				lab = block
				complaints = validateText(t, t.TempDir(), lab)
			}
			if complaints != "" {
				t.Errorf("the block at %s:%d:\n%s", page, 1+strings.Count(text[:at[0]], "\n"), complaints)
			}
		}
	}
	if blocks == 0 {
		t.Error("the docs have no hcl block")
	}
}

func TestExamplesAreValidAndFormatted(t *testing.T) {
	labs := map[string]bool{}
	err := filepath.WalkDir("../../examples", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && schema.IsSource(entry.Name()) {
			labs[filepath.Dir(path)] = true
			if layout, _ := schema.LayOut(path); string(layout.After) != string(layout.Before) {
				t.Errorf("run vlab fmt %s", path)
			}
		}
		return err
	})
	if err != nil || len(labs) == 0 {
		t.Fatalf("found %d examples: %v", len(labs), err)
	}
	// An example of a lab that fails may be told so beforehand.
	foreseen := map[string][]string{"split-brain": {"Warning: The timers cannot meet this"}, "clients": {"Warning: This is not going to hold"}}
	summary := regexp.MustCompile(`(?m)^(Error|Warning): .*`)
	for dir := range labs {
		complaints, want := validateIn(t, dir), foreseen[filepath.Base(dir)]
		if !slices.Equal(summary.FindAllString(complaints, -1), want) {
			t.Errorf("%s, want %q:\n%s", dir, want, complaints)
		}
	}
}

// everyArgument is a seed for mutations that reach each block type's checks.
const everyArgument = `
cluster "a" {
  name            = "a"
  workers         = 2
  control_planes  = 1
  node_image      = "node:v1"
  kube_proxy_mode = "ipvs"
  feature_gates   = { Gate = true }
  kubeadm_patches = ["kind: ClusterConfiguration"]
  port {
    host = 8080
    node = 80
  }
  mount {
    host = "."
    node = "/lab"
  }
}
cluster "b" {
  count = 2
  worker "w" {
    zone   = "z"
    labels = { a = "b" }
    taints = ["a=b:NoSchedule"]
  }
}
image "i" { ref = "kube-vip:v1" }
kube_vip "a" {
  cluster      = cluster.a
  image        = image.i
  nodes        = ["worker", "worker2"]
  holder       = "worker"
  arp_interval = "1s"
  address      = "10.0.0.1"
  env          = { a = "b", c = cluster.a.subnet }
}
cell "scenario" {
  on = kube_vip.a
  fault "packet_loss" { ratio = 0.5 }
  fault "process_freeze" {
    container = "a/b"
    nodes     = ["control-plane"]
    when      = "recovered"
    after     = "1s"
  }
  fault "address_removal" {}
  fault "service_update" { patch = "spec: {}" }
  fault "rolling_update" {
    daemonset = "a/b"
    image     = image.i
  }
}
cell "a" {
  on      = [kube_vip.a]
  runs    = 2
  warmups = 0
  seed    = 1
  workload { replicas = 1 }
  clients {
    count   = 1
    every   = "10ms"
    timeout = "1s"
    from    = "outside"
  }
  fault "zone_loss" {
    zone = "worker"
    hold = "30s"
  }
  expect "failures" { at_most = 5 }
  expect "takeover" { as_predicted = true }
}
`

func TestMutatedLabsNeverPanic(t *testing.T) {
	skipIfShort(t)
	const mutants = 1000
	dir := t.TempDir()
	for _, seed := range []string{starterLab, everyArgument} {
		if complaints := validateText(t, dir, seed); complaints != "" {
			t.Fatal(complaints)
		}
		refused := 0
		for lab := range mutate.HCL(seed, mutants) {
			func() {
				defer func() {
					if r := recover(); r != nil {
						panic(fmt.Sprintf("%v, in the lab:\n%s", r, lab))
					}
				}()
				if validateText(t, dir, lab) != "" {
					refused++
				}
			}()
		}
		if refused == 0 || refused == mutants {
			t.Errorf("%d of %d mutants were refused, so they do not reach both outcomes", refused, mutants)
		}
	}
}

func FuzzValidate(f *testing.F) {
	f.Add(starterLab)
	f.Add(everyArgument)
	f.Fuzz(func(t *testing.T, lab string) { validateText(t, t.TempDir(), lab) })
}
