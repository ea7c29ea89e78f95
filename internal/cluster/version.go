package cluster

import (
	"regexp"
	"strconv"
	"strings"
)

// versionTag takes no minor version below 20, which is more likely the version of a user's own image.
var versionTag = regexp.MustCompile(`^v?(1\.([2-9]\d)\.\d+)([-_]|$)`)

// versionIn returns the matches of [versionTag] in an image's tag, or nil.
func versionIn(image string) []string {
	named, _, _ := strings.Cut(image, "@")
	_, tag, _ := strings.Cut(named[strings.LastIndex(named, "/")+1:], ":")
	return versionTag.FindStringSubmatch(tag)
}

// VersionOf returns the version of Kubernetes in a node image as its API server gives it, or "" if the tag does not tell.
func VersionOf(image string) string {
	if tag := versionIn(image); tag != nil {
		return "v" + tag[1]
	}
	return ""
}

// MinorOf returns the minor version of Kubernetes in a node image, if its tag tells.
func MinorOf(image string) (minor int, known bool) {
	tag := versionIn(image)
	if tag == nil {
		return 0, false
	}
	minor, _ = strconv.Atoi(tag[2])
	return minor, true
}
