package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"vlab/plan"
	"vlab/providers"
	"vlab/schema"
)

// takeDigests sets the digests of the selection. They come from the draft, so they depend on no state
// and no Docker, and have the content of every file that the lab reads.
func (j *job) takeDigests() error {
	sources, err := digestSources(j.draft)
	if err != nil {
		return err
	}
	d := digester{j.draft.Declared(), sources, map[schema.Addr]string{}}
	sum := sha256.New()
	for _, r := range j.draft.Planned.All() {
		fmt.Fprintln(sum, d.of(r.Addr))
	}
	j.Lab, j.Configurations = fmt.Sprintf("%x", sum.Sum(nil)), map[schema.Addr]string{}
	for _, addr := range providers.Judged(d.lab) {
		j.Configurations[addr] = d.of(addr)
	}
	return nil
}

// digestSources stands for all that an argument can be computed from, wherever the lab's folder is.
func digestSources(p *plan.Plan) (string, error) {
	vars, err := json.Marshal(p.Variables())
	var files [][]byte
	for _, content := range p.Config().Snapshot() {
		files = append(files, content)
	}
	slices.SortFunc(files, bytes.Compare)
	sum := sha256.New()
	fmt.Fprintf(sum, "%s %q", vars, files)
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

type digester struct {
	lab     *plan.Lab
	sources string
	done    map[schema.Addr]string
}

// of returns the digest of a resource and of all that it depends on.
func (d digester) of(addr schema.Addr) string {
	if digest, ok := d.done[addr]; ok {
		return digest
	}
	r, sum := d.lab.Get(addr), sha256.New()
	fmt.Fprintln(sum, addr)
	for _, s := range slices.Concat(r.Args.Settings(), r.Computed.Settings()) {
		fmt.Fprintln(sum, s.Path, cmp.Or(s.Digest, s.Text))
	}
	if !r.Args.Known() { // two values that only an apply will tell read alike
		fmt.Fprintln(sum, d.sources)
	}
	for _, needed := range slices.Concat(r.DependsOn, r.Args.Peers(), r.Args.Definitions()) {
		fmt.Fprintln(sum, d.of(needed))
	}
	d.done[addr] = fmt.Sprintf("%x", sum.Sum(nil))
	return d.done[addr]
}
