package chart

import (
	"errors"
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation"

	"vlab/internal/helm"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

var (
	path       = schema.String("path", "A chart's folder, or its archive.")
	repository = schema.String("repository", "The URL of a repository: `https://`, `http://` or `oci://`.").Check(helm.CheckRepository)
	name       = schema.String("name", "The chart's name in the repository.")
	version    = schema.String("version", "The chart's version in the repository. vlab downloads it once, into the user's cache folder.").Check(helm.CheckVersion)
	digest     = schema.String("digest", "The SHA-256 that the chart must have, as a plan shows it. By default vlab accepts the chart as it finds it.").Check(checkDigest)
	values     = schema.WithheldLayers("values", "Values as for helm's `-f`: a file, YAML text or an object. In a list, later entries win. "+
		"vlab never stores the values.")
	set       = schema.Map("set", "Single values as for helm's `--set`, such as `{ \"image.tag\" = \"v2\" }`. They win over `values`.", schema.String).Secret()
	release   = schema.String("release", "The name of the Helm release. The default is the block's name in lower case, with `-` in place of `_`.").Check(helm.CheckName)
	namespace = schema.String("namespace", "The release's namespace. vlab creates it if it is missing.").Default("default").Check(checkNamespace)
)

// Type implements [plan.Provider].
func (Provider) Type() *schema.Type {
	return &schema.Type{
		Name: attr.ChartType,
		Doc: "A [Helm chart](charts.md) with its values, from a `path` or from a `repository`. The block installs nothing itself. " +
			"To install the chart, name it in the `from` of a `manifest`, a `kube_vip` or a `metallb`.",
		Args: schema.Block{Attrs: []schema.Field{path, repository, name, version, digest, values, set, release, namespace}},
	}
}

var sha256 = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

func checkDigest(text string) error {
	if !sha256.MatchString(text) {
		return errors.New("a digest is sha256: and then 64 hex digits in lower case")
	}
	return nil
}

func checkNamespace(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return errors.New("a namespace has at most 63 lower-case letters, digits and hyphens, with no hyphen at an end")
	}
	return nil
}
