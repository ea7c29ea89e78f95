package cell

import (
	"github.com/hashicorp/hcl/v2"

	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/schema"
)

// destroys names the fault by which a cell uses its clusters up, or returns "".
func (p Provider) destroys(args *schema.Values) string {
	for _, block := range faultBlock.All(args) {
		if p.kinds[block.Label()].Destructive {
			return block.Label()
		}
	}
	return ""
}

// checkDestructive holds a cell that uses its clusters up to one run on each.
func (p Provider) checkDestructive(r *plan.Resource, planned *plan.Lab) hcl.Diagnostics {
	envs, kind := on.Get(r.Args), p.destroys(r.Args)
	switch {
	case kind == "":
		return nil
	case runs.Get(r.Args) > len(envs):
		return hcl.Diagnostics{r.Args.Errorf(runs, "One run for each cluster",
			"%s uses a cluster up, and on names %s. For more runs, give the cluster a count.", kind, phrase.Count(len(envs), "environment"))}
	case warmups.Get(r.Args) > 0:
		return hcl.Diagnostics{r.Args.Errorf(warmups, "No cluster for a warm-up", "%s uses a cluster up. Remove warmups.", kind)}
	case checkStandbys.Get(r.Args):
		return hcl.Diagnostics{r.Args.Errorf(checkStandbys, "No test of the standbys", "%s uses a cluster up, so vlab tests nothing after it. Remove check_standbys.", kind)}
	}
	for _, env := range envs {
		claim := plan.Claim{Home: home(env, planned).Addr, Name: "its use"}
		if others := planned.Claimants(claim); others != nil {
			return hcl.Diagnostics{r.Args.Errorf(on, "The cluster would be used up", "%s has %s on it already. Give this cell a cluster of its own.", others[0].Addr, kind)}
		}
		r.Claims = append(r.Claims, claim)
	}
	return nil
}
