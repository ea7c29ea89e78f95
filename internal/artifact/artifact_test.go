package artifact

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"vlab/internal/record"
	"vlab/schema"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			got = append(got, path)
		}
		return err
	}))
	if !slices.Equal(got, want) {
		t.Errorf("got the files %q, want %q", got, want)
	}
}

func series(name string) Series { return Series{schema.Addr{Type: "cell", Name: name}, "1" + name} }

// lab enters a new folder, and returns the records of a lab in it with the cells a, b and c.
func lab(t *testing.T) (root string) {
	t.Helper()
	t.Chdir(t.TempDir())
	root = "lab/.vlab/runs"
	for _, s := range []Series{series("a"), series("b"), series("c")} {
		must(t, s.dir(root).SaveSeries(&record.Series{Address: s.Address, ID: s.ID}, nil))
		write(t, filepath.Join(string(s.dir(root)), "e1-001.events.jsonl.gz"), "of an unfinished run")
	}
	return root
}

// shard is one of two, with some of the lab's cells.
func shard(i int, names ...string) Manifest {
	m := Manifest{Shard: i, Shards: 2, Configuration: "same", All: []schema.Addr{series("a").Address, series("b").Address, series("c").Address}}
	for _, name := range names {
		m.Cells = append(m.Cells, series(name))
	}
	return m
}

func TestSaveTakesOnlyRecords(t *testing.T) {
	root := lab(t)
	write(t, "lab/.vlab/kubeconfigs/lab", "secret")
	write(t, root+"/a-1a/kubeconfig", "secret")
	must(t, os.Symlink("../../kubeconfigs/lab", root+"/a-1a/link.run.json"))
	must(t, Save("out", root, shard(1, "a"), map[string][]byte{"plan.txt": []byte("the plan")}, nil))
	wantFiles(t, "out", "plan.txt", "runs/a-1a/e1-001.events.jsonl.gz", "runs/a-1a/series.json", manifestFile)
}

func TestSaveReplacesOnlyItsOwnFiles(t *testing.T) {
	root := lab(t)
	write(t, "out/notes.txt", "mine")
	must(t, Save("out", root, shard(1, "a"), map[string][]byte{"plan.txt": nil, "old.log": nil}, nil))
	write(t, "out/runs/a-1a/notes.txt", "mine")
	must(t, Save("out", root, shard(1, "b"), map[string][]byte{"plan.txt": nil}, nil))
	want := []string{"notes.txt", "plan.txt", "runs/a-1a/notes.txt", "runs/b-1b/e1-001.events.jsonl.gz", "runs/b-1b/series.json", manifestFile}
	wantFiles(t, "out", want...)

	wantError(t, Save("out", root, shard(1, "c"), map[string][]byte{"notes.txt": nil}, nil), "notes.txt that is no artifact")
	wantError(t, Save("out", root, shard(2, "c"), nil, nil), "it holds shard 1/2")
	wantError(t, Save("out", root, shard(1, "c"), map[string][]byte{"../up": nil}, nil), "outside the folder")
	wantError(t, Save("lab/.vlab", root, shard(1, "c"), nil, nil), "no artifact")
	wantFiles(t, "out", want...)
	if text, _ := os.ReadFile("out/notes.txt"); string(text) != "mine" {
		t.Errorf("notes.txt is %q", text)
	}
}

func TestAManifestCannotDeleteOutsideItsFolder(t *testing.T) {
	root := lab(t)
	write(t, "precious/file", "mine")
	write(t, "out/"+manifestFile, `{"format_version": 1, "shard": 1, "shards": 2, "files": ["../precious/file"]}`)
	wantError(t, Save("out", root, shard(1, "a"), nil, nil), "outside the folder")
	write(t, "out/"+manifestFile, `{"format_version": 1, "shard": 1, "shards": 2, "files": ["link/file"]}`)
	must(t, os.Symlink("../precious", "out/link"))
	wantError(t, Save("out", root, shard(1, "a"), nil, nil), "escapes")
	wantFiles(t, "precious", "file")
}

func TestLoad(t *testing.T) {
	edited := func(m Manifest, edit func(*Manifest)) Manifest { edit(&m); return m }
	first, second := shard(1, "b"), shard(2, "a", "c")
	for name, test := range map[string]struct {
		shards []Manifest
		// cells and errors are what a merge gives, and refusal why there is none.
		cells, errors, refusal string
	}{
		"two shards":         {shards: []Manifest{first, second}, cells: "abc"},
		"an empty shard":     {shards: []Manifest{shard(1), shard(2, "a", "b", "c")}, cells: "abc"},
		"a whole lab":        {shards: []Manifest{{Cells: second.Cells}}, cells: "ac"},
		"a missing shard":    {shards: []Manifest{first}, cells: "b", errors: "shard 2/2 is missing; there are no results for cell.a and cell.c"},
		"a cell in no shard": {shards: []Manifest{first, shard(2, "a")}, cells: "ab", errors: "there are no results for cell.c"},
		"a failed apply": {
			shards: []Manifest{edited(shard(1, "b"), func(m *Manifest) { m.Error, m.Cells[0].ID = "no Docker", "" }), second}, cells: "ac",
			errors: "the apply of shard 1/2 failed: no Docker; cell.b has no results: the apply of shard 1/2 never began it",
		},
		"an apply that never read the lab": {
			shards: []Manifest{{Shard: 1, Shards: 2, Error: "the lab is locked"}, second}, cells: "ac",
			errors: "the apply of shard 1/2 failed: the lab is locked; there are no results for cell.b",
		},
		"a series without records": {
			shards: []Manifest{edited(shard(1, "b"), func(m *Manifest) { m.Cells[0].ID = "99" }), second}, cells: "ac",
			errors: "cell.b has no results: the apply of shard 1/2 never began it",
		},
		"a doubled shard":       {shards: []Manifest{first, second, first}, refusal: "shard 1/2 is there twice"},
		"a doubled cell":        {shards: []Manifest{shard(1, "a", "b"), second}, refusal: "cell.a is in both"},
		"another split":         {shards: []Manifest{first, edited(second, func(m *Manifest) { m.Shards = 3 })}, refusal: "not from the same apply"},
		"another lab":           {shards: []Manifest{first, edited(second, func(m *Manifest) { m.All = m.All[:2] })}, refusal: "labs with different cells"},
		"another configuration": {shards: []Manifest{first, edited(second, func(m *Manifest) { m.Configuration = "other" })}, refusal: "different configurations"},
	} {
		t.Run(name, func(t *testing.T) {
			root := lab(t)
			var dirs []string
			for i, m := range test.shards {
				dirs = append(dirs, filepath.Join("all", string(rune('x'+i))))
				must(t, Save(dirs[i], root, m, nil, nil))
			}
			must(t, os.RemoveAll("lab"))
			for _, from := range [][]string{dirs, {"all"}} {
				results, err := Load(from...)
				if test.refusal != "" {
					wantError(t, err, test.refusal)
					continue
				}
				must(t, err)
				var cells strings.Builder
				for _, s := range results.Current {
					cells.WriteString(s.Address.Name)
				}
				if errors := strings.Join(results.Errors, "; "); cells.String() != test.cells || errors != test.errors {
					t.Errorf("%v: got the cells %q and the errors %q", from, &cells, errors)
				}
			}
		})
	}
}

func TestLoadRefusesDamage(t *testing.T) {
	for want, damage := range map[string]func(){
		"e1-001.events.jsonl.gz is missing": func() { must(t, os.Remove("out/runs/a-1a/e1-001.events.jsonl.gz")) },
		"there are no results in out":       func() { must(t, os.Remove("out/"+manifestFile)) },
		"cannot read results":               func() { must(t, os.RemoveAll("out")) },
		"is damaged":                        func() { write(t, "out/"+manifestFile, `{"format_ver`) },
		"no shard 3/2":                      func() { write(t, "out/"+manifestFile, `{"format_version": 1, "shard": 3, "shards": 2}`) },
		"stopped while it saved":            func() { write(t, "out/"+manifestFile, `{"format_version": 1, "shard": 1, "shards": 2}`) },
		"a newer vlab":                      func() { write(t, "out/"+manifestFile, `{"shard": "1/2", "format_version": 2}`) },
	} {
		must(t, Save("out", lab(t), shard(1, "a"), nil, nil))
		damage()
		_, err := Load("out")
		wantError(t, err, want)
	}
}

func TestShardsOfAHuntKeepTheirTrials(t *testing.T) {
	t.Chdir(t.TempDir())
	addr := schema.Addr{Type: "hunt", Name: "lb"}
	manifest := func(i int, id string) Manifest {
		return Manifest{Shard: i, Shards: 2, Configuration: "same", All: []schema.Addr{addr}, Cells: []Series{{addr, id}}}
	}
	for i, id := range []string{"first", "second"} {
		dir := record.DirOf("runs", addr, id)
		must(t, dir.SaveSeries(&record.Series{Address: addr, ID: id, Hunt: &record.Hunt{On: schema.Addr{Type: "vip", Name: "lb"}, Shard: i + 1, Shards: 2}}, nil))
		must(t, dir.Trial(1).SaveSeries(&record.Series{Address: addr, ID: id + "-trial-001"}, nil))
		must(t, Save("out/"+id, "runs", manifest(i+1, id), nil, nil))
	}
	wantFiles(t, "out/first", "runs/lb-first/series.json", "runs/lb-first/trial-001/series.json", manifestFile)
	if results, err := Load("out"); err != nil || len(results.Current) != 2 || len(results.Errors) > 0 {
		t.Fatalf("got %+v, %v", results, err)
	}

	must(t, os.Remove("out/second/runs/lb-second/trial-001/series.json"))
	_, err := Load("out")
	wantError(t, err, "trial-001/series.json is missing")

	must(t, Save("out/first", "runs", manifest(1, ""), nil, nil))
	if entries, err := os.ReadDir("out/first"); err != nil || len(entries) != 1 {
		t.Errorf("the folders of an earlier hunt are left: %v, %v", entries, err)
	}
}
