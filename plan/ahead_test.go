package plan

import (
	"errors"
	"slices"
	"testing"
)

func TestWorkAheadIsOnlyAHeadStart(t *testing.T) {
	const lab, fetch = "host \"a\" {}\nhost \"unused\" {}\ntrial \"t\" { on = host.a }", "fetch probe for host.a"
	for _, refused := range []bool{false, true} {
		w := newWorld(t)
		w.eager, w.fail = true, func(effect string) error {
			if refused && effect == fetch {
				return errors.New("it broke")
			}
			return nil
		}
		w.apply(w.plan(lab))
		at := func(effect string) int { return slices.Index(w.log, effect) }
		if early := at("begin host.a") < at(fetch) && at(fetch) < at("settle host.a"); early == refused {
			t.Errorf("refused %t, done %q", refused, w.log)
		}
		if at("load probe into host.a") < 0 || at("fetch probe for host.unused") >= 0 {
			t.Errorf("refused %t, done %q", refused, w.log)
		}
	}
}
