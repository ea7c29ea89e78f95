package images

import "testing"

func TestAnAliasCountsOnlyWithTheSameDigest(t *testing.T) {
	const list = `REF                  TYPE     DIGEST    SIZE
mesh.invalid/proxy:1 manifest sha256:aa 1 MiB
vlab.invalid/proxy:a manifest sha256:aa 1 MiB
vlab.invalid/proxy:b manifest sha256:bb 1 MiB
`
	for tag, want := range map[string]bool{"vlab.invalid/proxy:a": true, "vlab.invalid/proxy:b": false, "vlab.invalid/proxy:c": false} {
		if got := sameDigest(list, tag, "mesh.invalid/proxy:1"); got != want {
			t.Errorf("%s: %t, want %t", tag, got, want)
		}
	}
	if sameDigest("", "a", "b") {
		t.Error("a node without either image has the alias")
	}
}
