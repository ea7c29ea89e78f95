package kubevip

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"vlab/internal/balancer/kubevip"
	"vlab/internal/images"
	"vlab/schema"
)

func checkVersion(text string) error {
	v, ok := kubevip.ParseVersion(text)
	if !ok {
		return errors.New(`it must be a release of kube-vip, such as "v0.8.9"`)
	}
	_, err := kubevip.ReleaseOf(v)
	return err
}

// plausible matches kube-vip's releases, and those that will follow for some years.
var plausible = regexp.MustCompile(`^v[01]\.\d\.`)

// versionIn returns the release that an image's tag names, or "". The number of an image with another name is the user's
// own, and so is one far beyond the known releases, such as a date.
func versionIn(ref string) string {
	named, _, _ := strings.Cut(ref, "@")
	repository, tag, _ := strings.Cut(path.Base(named), ":")
	v, _ := kubevip.ParseVersion(tag)
	if plausible.MatchString(v) && strings.Contains(repository, kubevip.Name) || upstream.MatchString(ref) {
		return v
	}
	return ""
}

// checkAge refuses an image whose tag names a release that vlab does not know.
func checkAge(ref string) error {
	if v := versionIn(ref); v != "" {
		return checkVersion(v)
	}
	return nil
}

// upstream matches the images of kube-vip's own project and their mirrors, whose tags are its releases.
var upstream = regexp.MustCompile(`\b(kube-vip|plndr)[/-]kube-vip(-iptables)?:`)

// namedVersion returns the release that the block's version or the image's tag names, or "".
func namedVersion(args *schema.Values, img images.Image) (string, error) {
	given, _ := kubevip.ParseVersion(version.Get(args))
	if img.Kind != images.Ref {
		return given, nil
	}
	tagged := versionIn(img.Source)
	if given != "" && tagged != "" && given != tagged && upstream.MatchString(img.Source) {
		return "", fmt.Errorf("version is %s, and the image is kube-vip's own %s. Remove version", given, tagged)
	}
	return cmp.Or(given, tagged), nil
}

// chooseRelease goes by the named version. Without one, it guesses at the release that the YAML was written for.
func chooseRelease(args *schema.Values, img images.Image, written string) (r kubevip.Release, guessed bool, err error) {
	name, err := namedVersion(args, img)
	if err != nil {
		return r, false, err
	}
	if guessed = name == ""; guessed {
		if name = versionIn(written); name == "" || checkVersion(name) != nil {
			name = versionIn(defaultImage)
		}
	}
	if r, err = kubevip.ReleaseOf(name); err != nil {
		return r, false, fmt.Errorf("%w. If the tag is a number of your own, set version", err)
	}
	r.FlagsMayWin = r.FlagsMayWin || guessed
	return r, guessed, nil
}
