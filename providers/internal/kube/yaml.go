package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

// ReadFile returns the text of a file whose path starts at dir, as UTF-8 however it was saved.
func ReadFile(dir, path string) (string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return "", fmt.Errorf("cannot read the file: %w", err)
	}
	return string(data), nil
}

var (
	separator = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
	// The parser's other errors quote values, which may be secret.
	syntaxError  = regexp.MustCompile(`^yaml: (?:line (\d+): )?((?:found|did not|could not|mapping|block|invalid leading|control char)[^"]*)$`)
	secondObject = regexp.MustCompile(`line (\d+): key "(?:apiVersion|kind)" already set`)
)

// ParseYAML returns the objects in a text as kubectl reads them, and the items of a List in its
// place. The name is for errors, which quote no value.
func ParseYAML(name, text string) (all Documents, err error) {
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"), "\n")
	for start, number := 0, 1; start < len(lines); {
		end := start
		for end < len(lines) && !separator.MatchString(lines[end]) {
			end++
		}
		for start < end && isBlank(lines[start]) {
			start++
		}
		if start < end {
			body := strings.Join(lines[start:end], "\n")
			if end < len(lines) {
				body += "\n"
			}
			found, err := parseDocument(origin{name, number, start + 1}, []byte(body))
			if err != nil {
				return nil, err
			}
			all, number = append(all, found...), number+1
		}
		if start = end; end < len(lines) {
			lines[end] = strings.TrimSpace(lines[end][len("---"):]) // the next document may start on this line
		}
	}
	return all, nil
}

func isBlank(line string) bool {
	rest := strings.TrimSpace(line)
	return rest == "" || rest[0] == '#' || strings.HasPrefix(line, "%YAML")
}

// origin is where a document starts.
type origin struct {
	name         string
	number, line int
}

func (o origin) errorf(format string, args ...any) error {
	return fmt.Errorf("in %s, document %d, line %d: %w", o.name, o.number, o.line, fmt.Errorf(format, args...))
}

// at moves on to a line that counts from the document's start, if there is one.
func (o origin) at(line string) origin {
	if n, err := strconv.Atoi(line); err == nil {
		o.line += n - 1
	}
	return o
}

func parseDocument(o origin, text []byte) (Documents, error) {
	// Charts often repeat a key, and the last one counts. But a whole object must not vanish so.
	if _, err := yaml.YAMLToJSONStrict(text); err != nil {
		if m := secondObject.FindStringSubmatch(err.Error()); m != nil {
			return nil, o.at(m[1]).errorf("a second object starts here. Put a line of --- before it")
		}
	}
	data, err := yaml.YAMLToJSON(text)
	if err != nil {
		hint := ""
		if strings.Contains(string(text), "{{") {
			hint = ". If this is a chart's template, render it first with helm template"
		}
		if m := syntaxError.FindStringSubmatch(err.Error()); m != nil {
			return nil, o.at(m[1]).errorf("%s%s", m[2], hint)
		}
		return nil, o.errorf("a key, a tag or an alias is not valid. Quote values that start with *, ! or {%s", hint)
	}
	var content any
	if err := utiljson.Unmarshal(data, &content); err != nil || content == nil {
		return nil, err
	}
	return unpack(o, content)
}

func unpack(o origin, content any) (all Documents, err error) {
	fields, _ := content.(map[string]any)
	d := Document{&unstructured.Unstructured{Object: fields}, o}
	if items, ok := fields["items"]; ok && strings.HasSuffix(d.GetKind(), "List") {
		list, ok := items.([]any)
		if !ok && items != nil {
			return nil, o.errorf("the items of a %s must be a list", d.GetKind())
		}
		for _, item := range list {
			found, err := unpack(o, item)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
		return all, nil
	}
	if d.GroupVersionKind().Version == "" || d.GetKind() == "" || d.GetName() == "" {
		return nil, o.errorf("a Kubernetes object needs apiVersion, kind and metadata.name")
	}
	// What kubectl get adds belongs to another cluster.
	delete(fields, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink", "ownerReferences"} {
		unstructured.RemoveNestedField(fields, "metadata", field)
	}
	unstructured.RemoveNestedField(fields, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	if err := d.checkTypes(); err != nil {
		return nil, err
	}
	d.foldStringData()
	return Documents{d}, nil
}

// checkTypes finds a value of the wrong type in one of Kubernetes' own kinds.
func (d Document) checkTypes() error {
	typed, err := scheme.Scheme.New(d.GroupVersionKind())
	if err != nil {
		return nil //nolint:nilerr // only the cluster knows other kinds
	}
	data, err := json.Marshal(d.Object)
	if err == nil {
		err = json.Unmarshal(data, typed)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		got, _, _ := strings.Cut(wrong.Value, " ") // the value may follow
		return d.Errorf("%s takes no %s", wrong.Field, got)
	}
	if err != nil {
		return d.Errorf("%w", err)
	}
	return nil
}
