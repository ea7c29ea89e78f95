package doctor

import (
	"maps"
	"testing"
	"testing/fstest"

	"vlab/internal/cluster"
)

func TestProxySupport(t *testing.T) {
	const (
		symbols, loaded, loadable, builtIn = "proc/kallsyms", "proc/modules", "lib/modules/6.8.0/modules.dep", "lib/modules/6.8.0/modules.builtin"

		tables = "ffffffff82144160 T nft_do_chain\n0000000000000000 t xt_register_match\t[x_tables]\n"
		other  = "kernel/drivers/net/veth.ko.zst:\n"
		ipvs   = "kernel/net/netfilter/ipvs/ip_vs.ko"
	)
	type files = map[string]string
	unsure := map[string]bool{"iptables": true, "nftables": true}
	all, lacking := maps.Clone(unsure), maps.Clone(unsure)
	all["ipvs"], lacking["ipvs"] = true, false
	for title, tc := range map[string]struct {
		files files
		want  map[string]bool
	}{
		"in the kernel":              {files{symbols: tables + "0000000000000000 T ip_vs_conn_new\n"}, all},
		"no modules at all":          {files{symbols: tables}, lacking},
		"not loaded yet":             {files{symbols: tables, loaded: "", loadable: other + ipvs + ".zst: kernel/lib/libcrc32c.ko.zst\n"}, all},
		"built in, by another name":  {files{symbols: tables, loaded: "", loadable: other, builtIn: ipvs + "\n"}, all},
		"not among the modules":      {files{symbols: tables, loaded: "", loadable: other}, lacking},
		"the modules are not seen":   {files{symbols: tables, loaded: ""}, unsure},
		"another release's modules":  {files{symbols: tables, loaded: "", "lib/modules/6.1.0/modules.dep": other}, unsure},
		"the symbols are hidden":     {files{symbols: "", loaded: "", loadable: other}, nil},
		"hidden, and one can load":   {files{loaded: "", loadable: ipvs + ":\n"}, map[string]bool{"ipvs": true}},
		"there is nothing to go by":  {files{}, nil},
		"a kernel without netfilter": {files{symbols: "0000000000000000 T start_kernel\n"}, map[string]bool{"iptables": false, "nftables": false, "ipvs": false}},
	} {
		root := fstest.MapFS{}
		for name, text := range tc.files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := proxySupport(root, "6.8.0"); !maps.Equal(got, tc.want) {
			t.Errorf("%s: got %v, want %v", title, got, tc.want)
		}
	}
}

func TestEveryProxyModeIsChecked(t *testing.T) {
	var checked []string
	for _, mode := range proxyModes() {
		checked = append(checked, mode.name)
	}
	if unknown := cluster.Without(cluster.ProxyModes(), append(checked, cluster.NoProxy)...); len(unknown) > 0 {
		t.Errorf("the doctor does not know these: %s", unknown)
	}
}
