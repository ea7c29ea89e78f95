package artifact

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"vlab/internal/lastapply"
	"vlab/internal/record"
	"vlab/schema"
)

// Gap is a declared cell or search that has no current result.
type Gap struct {
	Address schema.Addr
	Reason  string
}

func (g Gap) String() string { return fmt.Sprintf("%s has no current result: %s", g.Address, g.Reason) }

// Lab is a lab's folder, and the fingerprint that its HCL had at the last apply.
type Lab struct {
	Dir, HCL string
}

// ReadLab returns the results in a lab's folder, which may be none.
func ReadLab(dir string) (*Results, error) {
	data := lastapply.Dir(filepath.Join(dir, ".vlab"))
	last, err := data.Read()
	if err != nil {
		return nil, err
	}
	history, err := record.ReadHistory(filepath.Join(string(data), runsFolder))
	if err != nil {
		return nil, err
	}
	r := &Results{Current: history.Latest(), History: history}
	if data.Unended() {
		r.Errors = []string{"the last apply has not ended: it is still running, or was killed"}
	} else if last.Error != "" {
		r.Errors = []string{"the last apply failed: " + last.Error}
	}
	if last.HCL != "" {
		r.Labs = []Lab{{dir, last.HCL}}
	}
	newest, outdated := r.Current.IDs(), map[string]bool{}
	for _, cell := range last.Cells {
		if outdated[cell.Outdated] = true; cell.Series == "" || cell.Series != newest[cell.Address] {
			r.Gaps = append(r.Gaps, Gap{cell.Address, cmp.Or(cell.Reason, "its series "+cell.Series+" is missing, or a later one has begun")})
			// No older series may stand in for one that is missing.
			if cell.Series != "" && !slices.ContainsFunc(history, func(s record.Stored) bool { return s.ID == cell.Series }) {
				outdated[newest[cell.Address]] = true
			}
		}
	}
	r.Current = slices.DeleteFunc(r.Current, func(s record.Stored) bool { return outdated[s.ID] })
	return r, nil
}
