package attr

import (
	"testing"

	"vlab/plan"
	"vlab/schema"
)

func TestPatchesThatAStateWithholdsAreNotTakenForNone(t *testing.T) {
	stored, err := schema.Block{Attrs: []schema.Field{KubeadmPatches}}.Unmarshal([]byte(`{"kubeadm_patches": {"@sensitive": "sha256:00"}}`))
	if err != nil {
		t.Fatal(err)
	}
	if c := ClusterOf(&plan.Resource{Args: stored, Computed: schema.Block{}.Defaults()}); !c.Withheld {
		t.Errorf("the cluster has the patches %q", c.Patches)
	}
}
