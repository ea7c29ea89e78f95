package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

const hostNames, imageNames, appNames, trialNames = 3, 2, 3, 2

// sketch is a lab as numbers. A block refers only to blocks that may come before it; a reference
// to one that is absent takes the block itself out, or is dropped.
type sketch struct {
	images [imageNames]struct{ absent, content int }
	hosts  [hostNames]struct{ absent, size, label, after int }
	apps   [appNames]struct{ absent, host, image, conf, holder int }
	trials [trialNames]struct{ absent, host, second, repeats int }
}

func (s *sketch) knobs() (all []*int) {
	for i := range s.images {
		b := &s.images[i]
		all = append(all, &b.content)
		if i > 0 {
			all = append(all, &b.absent)
		}
	}
	for i := range s.hosts {
		b := &s.hosts[i]
		all = append(all, &b.absent, &b.size, &b.label, &b.after)
	}
	for i := range s.apps {
		b := &s.apps[i]
		all = append(all, &b.absent, &b.host, &b.image, &b.conf, &b.holder)
	}
	for i := range s.trials {
		b := &s.trials[i]
		all = append(all, &b.absent, &b.host, &b.second, &b.repeats)
	}
	return all
}

// edited returns the sketch with that many numbers drawn again.
func (s sketch) edited(random *rand.Rand, n int) sketch {
	knobs := s.knobs()
	for _, i := range random.Perm(len(knobs))[:min(n, len(knobs))] {
		*knobs[i] = random.IntN(60)
	}
	return s
}

func (s sketch) hcl() string {
	var (
		b       strings.Builder
		earlier []string
		hosts   []string
	)
	block := func(address, format string, args ...any) {
		kind, name, _ := strings.Cut(address, ".")
		fmt.Fprintf(&b, "%s %q {\n  %s\n}\n", kind, name, fmt.Sprintf(format, args...))
		earlier = append(earlier, address)
	}
	for i, image := range s.images {
		if image.absent%3 != 2 {
			block(fmt.Sprint("image.i", i), `content = "v%d"`, image.content%2)
		}
	}
	images := slices.Clone(earlier)
	for i, host := range s.hosts {
		if host.absent%3 == 2 {
			continue
		}
		name, after := fmt.Sprint("host.h", i), ""
		if host.after%3 == 0 {
			after = earlier[host.after/3%len(earlier)]
		}
		block(name, "size = %d\n  label = \"l%d\"\n  depends_on = [%s]", 1+host.size%2, host.label%2, after)
		hosts = append(hosts, name)

		// The first app that wants the host gets it, so an edit can also rename an app or move it.
		for j, app := range s.apps {
			if app.absent%3 != 2 && app.host%hostNames == i {
				confs := []string{`"a"`, `"b"`, name + ".network", hosts[0] + ".network"}
				block(fmt.Sprint("app.a", j), "host = %s\n  image = %s\n  conf = %s\n  holder = \"n%d\"",
					name, images[app.image%len(images)], confs[app.conf%len(confs)], app.holder%2)
				break
			}
		}
	}
	for i, trial := range s.trials {
		if trial.absent%3 == 2 || len(hosts) == 0 {
			continue
		}
		on := []string{hosts[trial.host%len(hosts)]}
		if trial.second%3 == 0 && len(hosts) > 1 {
			on = append(on, hosts[(trial.host+1)%len(hosts)])
		}
		block(fmt.Sprint("trial.t", i), "on = [%s]\n  repeats = %d", strings.Join(on, ", "), 1+trial.repeats%2)
		fmt.Fprintf(&b, "output \"t%d\" { value = trial.t%[1]d.total }\n", i)
	}
	return b.String()
}
