package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"vlab/internal/phrase"
)

// proxyMode is a kube_proxy_mode, with the part of Linux that it cannot do without.
type proxyMode struct {
	name string
	// symbol is a function that the module exports, and option has the module built.
	symbol, module, option string
}

func proxyModes() []proxyMode {
	return []proxyMode{
		// Both back ends of iptables take kube-proxy's matches from x_tables.
		{"iptables", "xt_register_match", "x_tables", "CONFIG_NETFILTER_XTABLES"},
		{"nftables", "nft_do_chain", "nf_tables", "CONFIG_NF_TABLES"},
		{"ipvs", "ip_vs_conn_new", "ip_vs", "CONFIG_IP_VS"},
	}
}

// proxySupport says for each mode whether the running kernel has it or can load it. It leaves out
// the modes of which the files below root do not tell.
func proxySupport(root fs.FS, release string) map[string]bool {
	read := func(name string) string {
		data, err := fs.ReadFile(root, name)
		if err != nil {
			return ""
		}
		return string(data)
	}
	// A container may have neither the symbols nor the host's modules.
	symbols, loadable := read("proc/kallsyms"), read("lib/modules/"+release+"/modules.dep")
	modules := loadable + read("lib/modules/"+release+"/modules.builtin")
	_, err := fs.Stat(root, "proc/modules")
	monolithic := errors.Is(err, fs.ErrNotExist)

	support := map[string]bool{}
	for _, mode := range proxyModes() {
		has := strings.Contains(symbols, " "+mode.symbol) || strings.Contains(modules, "/"+mode.module+".ko")
		if has || symbols != "" && (monolithic || loadable != "") {
			support[mode.name] = has
		}
	}
	return support
}

// proxy fails only for a mode that the kernel is known to lack.
func proxy(support map[string]bool, wanted []string) Finding {
	var present, refused, options []string
	for _, mode := range proxyModes() {
		if has, known := support[mode.name]; has {
			present = append(present, mode.name)
		} else if known && slices.Contains(wanted, mode.name) {
			refused, options = append(refused, mode.name), append(options, mode.option)
		}
	}
	f := Finding{Check: "kube-proxy", Status: OK, Text: "the kernel supports " + phrase.And(present)}
	switch unsure := slices.DeleteFunc(slices.Clone(wanted), func(mode string) bool { return support[mode] }); {
	case len(refused) > 0:
		f.Status, f.Text = Failed, fmt.Sprintf("the kernel does not support kube_proxy_mode %s", phrase.Or(phrase.Quoted(refused)))
		if f.Fix = "Run Docker on a kernel with " + phrase.And(options); len(present) > 0 {
			f.Fix += ", or choose " + phrase.Or(phrase.Quoted(present))
		}
		f.Fix += "."
	case len(unsure) > 0:
		f.Status, f.Text = Unknown, "whether Docker's kernel supports "+phrase.And(unsure)+" cannot be read from here"
	case len(present) == 0:
		f.Status, f.Text = Unknown, "the modes that Docker's kernel supports cannot be read from here"
	}
	return f
}
