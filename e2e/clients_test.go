//go:build e2e

package e2e

import (
	"encoding/base64"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// testClients applies examples/clients, and more cells on its cluster.
func testClients(t *testing.T) {
	certs := newCertificates(t, "shop.example")
	l := lab{dir: t.TempDir(), flags: []string{"-var=certificates=" + certs.dir}}
	check(t, os.CopyFS(l.dir, os.DirFS("../examples/clients")))
	if nginx := os.Getenv("TESTBED_NGINX_IMAGE"); nginx != "" {
		l.flags = append(l.flags, "-var=nginx="+nginx, "-var=coredns="+os.Getenv("TESTBED_COREDNS_IMAGE"))
	}
	l.start(t, "clients")

	t.Run("example", func(t *testing.T) {
		// Its 150 handshakes a second can be too many beside another cluster, so the cells below time the handover.
		l.apply(t, "cell.handover").exits(t, fails).says(t, `^fails feed\.connections_broken: expected at most 0, but run \d has 3`)
	})
	for _, kind := range share(seeded(t), 2, "new", "pooled", "held", "redis") {
		t.Run("protocols/"+kind, func(t *testing.T) {
			servedOnBothSides(t, l.record(t, l.apply(t, `cell.protocols["`+kind+`"]`).exits(t, holds)))
		})
	}

	s := shop{l, certs, clientsImage(t)}
	installed := l.apply(t, "manifest.shop").exits(t, 0)
	t.Run("misfits", s.testMisfits)
	t.Run("handover", s.testHandover)
	t.Run("rolling_update", s.testRollingUpdate)
	t.Run("link_down", s.testLinkDown)
	t.Run("key", func(t *testing.T) { s.testKey(t, installed.text) })
}

// servedOnBothSides requires successes of each client before and after the first ARP frame from another node, so that
// no verdict rests on one that fell silent. A record begins at least 0.4 s before that and ends at least 2 s after, which is
// 4 and 20 requests.
func servedOnBothSides(t *testing.T, r record) {
	move := slices.IndexFunc(r.events, func(e recordedEvent) bool { return e.ARP != nil && e.ARP.MAC != r.HolderMAC })
	if move < 0 || len(r.Clients) == 0 {
		t.Fatalf("the record has no move, or no client: %q", r.Clients)
	}
	before, after := map[string]int{}, map[string]int{}
	for _, e := range r.events {
		switch {
		case e.Request == nil || e.Request.Outcome != "ok":
		case e.At < r.events[move].At:
			before[e.From]++
		default:
			after[e.From]++
		}
	}
	for _, client := range r.Clients {
		if before[client] < 3 || after[client] < 10 {
			t.Errorf("%s was served %d times before the move, and %d times after", client, before[client], after[client])
		}
	}
}

// shop is the lab with nginx and CoreDNS.
type shop struct {
	lab
	certs        certificates
	clientsImage string
}

func (s shop) testMisfits(t *testing.T) {
	for name, seen := range map[string]string{
		"plain_text": `speaks TLS`,
		"name":       `shop\.example.*bank\.example|bank\.example.*shop\.example`,
		"path":       `404`,
		"datagrams":  `no UDP port https`,
	} {
		a := s.apply(t, `cell.misfit["`+name+`"]`).exits(t, 1).says(t, seen)
		if strings.Contains(a.text, "void") {
			t.Errorf("the misfit %s has cost a run:\n%s", name, a.text)
		}
	}
}

// tolerance is in seconds. A witness notices a recovery up to 0.6 s late, and it and vlab each ask only every 0.2 s.
const tolerance = 1.0

// witnessed is a run, and what a witness beside each group of its clients saw.
type witnessed struct {
	applied
	seen map[string]sighting
	// closes counts the orderly closes in the record, by client.
	closes map[string]int
}

func (s shop) witness(t *testing.T, fault string) witnessed {
	witnesses := map[string]witness{}
	network, _ := s.network(t)
	vip := s.vlab(t, "output", "-raw", "vip")
	for group, script := range map[string]string{"web": curlNew, "http1": curlHeld1, "http2": curlHeld2, "lookup": digNew, "flow": digFlow} {
		witnesses[group] = runWitness(t, group, network, "--env=VIP="+vip, "--env=CA="+s.certs.ca, s.clientsImage, "-c", script)
	}
	a := s.apply(t, `cell.shop["`+fault+`"]`, "-artifacts="+filepath.Join(s.dir, "artifacts", fault)).exits(t, 0)
	w := witnessed{a, map[string]sighting{}, map[string]int{}}
	for group, witness := range witnesses {
		w.seen[group] = witness.between(t, a.lastTime(t, ": "+fault), a.lastTime(t, "checking that it can fail over"))
	}
	for _, e := range s.record(t, a).events {
		if e.Connection != nil && e.Connection.Ended == "ok" {
			w.closes[e.From]++
		}
	}
	return w
}

// agreeOnEnds requires that vlab and curl both saw so many breaks and orderly closes of each held connection.
func (w witnessed) agreeOnEnds(t *testing.T, breaks, closes int) {
	t.Helper()
	for _, group := range []string{"http1", "http2"} {
		broken, closed, seen := int(w.metric(t, group+".connections_broken")), w.closes[group+".client1"], w.seen[group]
		t.Logf("%s: vlab has %d broken and %d closed, and curl %d and %d", group, broken, closed, seen.breaks, seen.closes)
		if broken != breaks || seen.breaks != breaks || closed != closes || seen.closes != closes {
			t.Errorf("%s: want %d broken and %d closed from both", group, breaks, closes)
		}
	}
}

// waited returns how long a group went without an answer, in seconds.
func (w witnessed) waited(t *testing.T, group string) float64 {
	t.Helper()
	if group == "web" || group == "lookup" {
		return max(w.metric(t, group+".outage"), w.metric(t, group+".heal_outage"))
	}
	return w.metric(t, group+".connection_stall")
}

// agreeOnWaits requires that each group waited as long as its witness, and at least so many seconds.
func (w witnessed) agreeOnWaits(t *testing.T, least float64, groups ...string) {
	t.Helper()
	for _, group := range groups {
		waited, seen := w.waited(t, group), w.seen[group].wait
		t.Logf("%s: vlab waited %.2f s, and the witness %.2f s", group, waited, seen)
		if waited < least || math.Abs(waited-seen) > tolerance {
			t.Errorf("%s: want at least %v s, and the same from both within %v s", group, least, tolerance)
		}
	}
}

// The old holder forwards until the new one announces, so nobody waits. The new one does not know the open connections.
func (s shop) testHandover(t *testing.T) {
	w := s.witness(t, "handover")
	w.agreeOnEnds(t, 1, 0)
	w.agreeOnWaits(t, 0, slices.Sorted(maps.Keys(w.seen))...)

	// curl tries again, so it is the witness of the clients that do.
	plain, retrying, broken := w.metric(t, "http1.failures"), w.metric(t, "retrying.failures"), w.metric(t, "retrying.connections_broken")
	if plain == 0 || retrying != 0 || w.seen["http1"].failed != 0 || broken != 1 {
		t.Errorf("a retry should hide the break from the caller: %v failures without, %v with (%v broken), and %d in curl", plain, retrying, broken, w.seen["http1"].failed)
	}
}

// nginx closes in order. CoreDNS just ends, and its flows go on to the old pod until that is no longer ready.
func (s shop) testRollingUpdate(t *testing.T) {
	w := s.witness(t, "rolling_update")
	w.agreeOnEnds(t, 0, 1)
	w.agreeOnWaits(t, 0, "web", "http1", "http2", "lookup")
	w.agreeOnWaits(t, 1.5, "flow")
}

// Everybody waits for the Lease, and a held connection then for its next retransmission, which is reset.
func (s shop) testLinkDown(t *testing.T) {
	w := s.witness(t, "link_down")
	w.agreeOnEnds(t, 1, 0)
	w.agreeOnWaits(t, 3, "web", "lookup", "flow")
	for _, group := range []string{"http1", "http2"} {
		waited, seen := w.waited(t, group), w.seen[group].wait
		t.Logf("%s: vlab waited %.2f s, and the witness %.2f s", group, waited, seen)
		// The pauses are multiples of each connection's own timeout, which is 200 ms and what its round trips add.
		const spread = 1.25
		first, last := min(waited, seen), max(waited, seen)
		// Each pause is twice the last. Of two retransmissions around the move, one is lost and the other is not.
		if first < spread*w.metric(t, "arp_move") && last > 2*first/spread {
			last /= 2
		}
		if first < 3 || last > spread*first {
			t.Errorf("%s: want at least 3 s, and the same retransmission from both", group)
		}
	}
}

// testKey looks for nginx's key, and for any other, in all that vlab has stored or can print.
func (s shop) testKey(t *testing.T, installLog string) {
	if !s.certs.showsKey(s.certs.key) || !s.certs.showsKey(base64.StdEncoding.EncodeToString([]byte(s.certs.key))) {
		t.Fatal("the search does not find the key in itself")
	}
	texts, err := readAll(s.dir)
	check(t, err)
	check(t, onlyKubeconfigsHaveCredentials(texts))
	texts["the log"] = installLog
	texts["the plan"] = s.vlab(t, slices.Concat([]string{"plan", "-json", "-replace=manifest.shop"}, s.flags)...)
	texts["the state"] = s.vlab(t, "show", "-json")
	for _, format := range []string{"-json", "-html", "-run=1 -verbose"} {
		texts["report "+format] = s.vlab(t, slices.Concat([]string{"report"}, strings.Fields(format), []string{`cell.shop["handover"]`})...)
	}
	requests := 0
	for place, text := range texts {
		if requests += strings.Count(text, `"from":"http2.client1"`); s.certs.showsKey(text) {
			t.Errorf("the key is in %s", place)
		}
	}
	if requests == 0 {
		t.Error("the search has read no record")
	}
}
