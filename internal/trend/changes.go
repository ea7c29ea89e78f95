package trend

import (
	"slices"
	"strconv"
	"strings"

	"vlab/internal/judge"
	"vlab/internal/record"
)

// Change is a setting or an image in which two builds differ. A side that lacks it is empty.
type Change struct {
	// Name is the setting's path, or the image's role.
	Name          string
	Image         bool
	Before, After string
}

// changes gives the images first, and leaves out the settings that only repeat them.
func changes(before, after Build) (all []Change) {
	var repeats [][2]string
	var roles []string
	for _, image := range slices.Concat(after.Series.Images, before.Series.Images) {
		if slices.Contains(roles, image.Role) {
			continue
		}
		roles = append(roles, image.Role)
		a, b := imageOf(before, image.Role), imageOf(after, image.Role)
		switch {
		case a.Source != b.Source:
			all = append(all, Change{image.Role, true, a.Source, b.Source})
		case a.Content != b.Content && a.Content != "" && b.Content != "":
			all = append(all, Change{image.Role, true, withContent(a), withContent(b)})
		default:
			continue
		}
		repeats = append(repeats, [2]string{strconv.Quote(a.Source), strconv.Quote(b.Source)}, [2]string{a.Content, b.Content})
	}
	for _, c := range judge.Compare(judge.Cell{Series: before.Series}, judge.Cell{Series: after.Series}).Inputs {
		if !slices.Contains(repeats, [2]string{c.A, c.B}) {
			all = append(all, Change{Name: c.Setting, Before: shown(c.Setting, c.A), After: shown(c.Setting, c.B)})
		}
	}
	return all
}

func shown(path, value string) string {
	if value != "" && record.MayBeCredential(path) {
		return record.NotShown
	}
	return value
}

func imageOf(b Build, role string) record.Image {
	if i := slices.IndexFunc(b.Series.Images, func(image record.Image) bool { return image.Role == role }); i >= 0 {
		return b.Series.Images[i]
	}
	return record.Image{}
}

// withContent tells two images of one name apart.
func withContent(image record.Image) string {
	const digits = 12
	content := strings.TrimPrefix(image.Content, "sha256:")
	return image.Source + " (" + content[:min(len(content), digits)] + ")"
}
