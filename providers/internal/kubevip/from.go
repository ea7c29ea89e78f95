package kubevip

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/schema"
)

//go:embed builtin.yaml
var builtin string

// sourceOf returns what checked arguments install.
func sourceOf(args *schema.Values) (*source, error) {
	return parseSource(from.Name(), cmp.Or(from.Get(args), builtin), vipMode.Get(args), args.Sensitive(from))
}

// readFrom fills in the arguments that the block does not give. It puts a file's text in the place of
// its path, and so the plan, the state and the cells' inputs all follow the content.
func (p Provider) readFrom(args *schema.Values) (err error) {
	name, text := from.Name(), from.Get(args)
	if text == "" {
		return errors.New("it is empty")
	}
	if isPath(text) {
		name = text
		if text, err = kube.ReadFile(p.Host.Files, name); err != nil {
			return err
		}
		from.Set(args, text)
	}
	mode := ""
	if args.Given(vipMode) {
		mode = vipMode.Get(args)
	}
	s, err := parseSource(name, text, mode, args.Sensitive(from))
	if err != nil {
		return err
	}
	slices.Concat(s.others, s.unused, kube.Documents{s.doc}).AddSecrets(p.Host.Redactor)
	if err := cmp.Or(s.settings.checkSupported(), s.readMode(args), s.readTimers(args), s.readImage(args)); err != nil {
		return s.doc.Errorf("%w", err)
	}
	return nil
}

func isPath(text string) bool { return !strings.ContainsAny(text, "\n{") }

func (s *source) readMode(args *schema.Values) error {
	if !args.Given(vipMode) {
		switch api, services := s.settings.serves(controlPlaneMode), s.settings.serves("services"); {
		case api && (!services || s.doc.Is("Pod")):
			vipMode.Set(args, controlPlaneMode)
		case !services:
			return errors.New("neither svc_enable nor cp_enable is true, so it would do nothing")
		}
	}
	if perService, _ := s.settings.enabled("svc_election"); perService && !args.Given(election) && vipMode.Get(args) != controlPlaneMode {
		election.Set(args, perServiceElection)
	}
	return nil
}

// timer is an argument, and the variable that counts it in some unit.
type timer struct {
	argument schema.Attr[time.Duration]
	variable string
	unit     time.Duration
}

func timers() []timer {
	return []timer{
		{leaseDuration, "vip_leaseduration", time.Second}, {renewDeadline, "vip_renewdeadline", time.Second},
		{retryPeriod, "vip_retryperiod", time.Second}, {arpInterval, "vip_arpRate", time.Millisecond},
	}
}

func (s *source) readTimers(args *schema.Values) error {
	for _, t := range timers() {
		if args.Given(t.argument) {
			continue
		}
		value := s.settings.effective[t.variable]
		n, err := strconv.ParseInt(value.text, 10, 32)
		d := time.Duration(n) * t.unit
		if t.unit == time.Millisecond && d < 500*time.Millisecond {
			d = 3 * time.Second // as kube-vip does
		}
		switch {
		case value.secret || value.opaque:
			return fmt.Errorf("%s is %s, and the plan must show it. Write %s in the block", t.variable, value, t.argument.Name())
		case err != nil || d <= 0 || d > time.Hour:
			return fmt.Errorf("%s is %s, and must be a whole number from 1 to %d, without a unit. Correct it, or write %s in the block",
				t.variable, value, time.Hour/t.unit, t.argument.Name())
		}
		t.argument.Set(args, d)
	}
	return nil
}

func (s *source) readImage(args *schema.Values) error {
	if image.IsSet(args) {
		return nil
	}
	image.Set(args, schema.Choice{Text: s.container.Image})
	return images.CheckRef(s.container.Image)
}
