package main

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// docsRoot is the repository's root.
const docsRoot = "../.."

// pageParts has the pieces of the generated pages. Their links start from docs, so they are checked in those pages.
const pageParts = "providers/internal/reference/text"

// sourceFiles lists the files that people write, without hidden folders, build products and the inputs of tests.
func sourceFiles(t *testing.T, repo fs.FS) (names []string) {
	t.Helper()
	err := fs.WalkDir(repo, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "testdata" || slices.Contains([]string{"bin", "dist", pageParts}, name)):
			return fs.SkipDir
		case entry.Type().IsRegular() && !strings.HasSuffix(name, "_test.go"):
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

// manualPages lists the README and every page under docs.
func manualPages(t *testing.T, repo fs.FS) []string {
	t.Helper()
	return slices.DeleteFunc(sourceFiles(t, repo), func(name string) bool {
		return name != "README.md" && (!strings.HasPrefix(name, "docs/") || path.Ext(name) != ".md")
	})
}

// docPage has what a Markdown page links to, as written, and the anchors that GitHub gives its headings.
type docPage struct{ links, anchors []string }

var notInAnchor = regexp.MustCompile(`[^\p{L}\p{N}_ -]`)

func parseDocPage(source []byte) (page docPage) {
	seen := map[string]int{}
	var visit func(node ast.Node) string // returns the node's plain text
	visit = func(node ast.Node) (plain string) {
		for child := node.FirstChild(); child != nil; child = child.NextSibling() {
			plain += visit(child)
		}
		switch node := node.(type) {
		case *ast.Text:
			return string(node.Value(source))
		case *ast.Link:
			page.links = append(page.links, string(node.Destination))
		case *ast.Image:
			page.links = append(page.links, string(node.Destination))
		case *ast.Heading:
			anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(plain), ""), " ", "-")
			seen[anchor]++
			if n := seen[anchor]; n > 1 {
				anchor = fmt.Sprintf("%s-%d", anchor, n-1)
			}
			page.anchors = append(page.anchors, anchor)
		}
		return plain
	}
	visit(goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source)))
	return page
}

// docMention matches a page that a comment, a message or an example names by its path from the root.
var docMention = regexp.MustCompile(`\bdocs/[\w/-]+\.md(#[\w-]+)?`)

// brokenLinks describes each link to a file or a heading that the repository lacks. It follows no link to another site.
func brokenLinks(t *testing.T, repo fs.FS) (broken []string) {
	t.Helper()
	files := sourceFiles(t, repo)
	pages, links := map[string]docPage{}, map[string][]string{}
	for _, name := range files {
		source, err := fs.ReadFile(repo, name)
		if err != nil {
			t.Fatal(err)
		}
		if path.Ext(name) == ".md" {
			pages[name] = parseDocPage(source)
			links[name] = pages[name].links
		} else {
			links[name] = docMention.FindAllString(string(source), -1)
		}
	}
	for _, name := range files {
		for _, link := range links[name] {
			to, err := url.Parse(link)
			if err != nil {
				broken = append(broken, fmt.Sprintf("%s: %v", name, err))
				continue
			}
			target := to.Path
			switch {
			case to.IsAbs():
				continue
			case to.Path == "":
				target = name
			case path.Ext(name) == ".md":
				target = path.Join(path.Dir(name), to.Path)
			}
			if _, err := fs.Stat(repo, target); err != nil {
				broken = append(broken, fmt.Sprintf("%s: %s: no such file", name, link))
			} else if to.Fragment != "" && !slices.Contains(pages[target].anchors, to.Fragment) {
				broken = append(broken, fmt.Sprintf("%s: %s: no such heading", name, link))
			}
		}
	}
	return broken
}

func TestDocLinksResolve(t *testing.T) {
	for _, link := range brokenLinks(t, os.DirFS(docsRoot)) {
		t.Error(link)
	}
}

func TestDocLinksThatAreBrokenAreFound(t *testing.T) {
	repo := fstest.MapFS{
		"README.md": {Data: []byte("# Top\n[a](#top) [b](#bottom) [c](https://example.org/x.md#y) [d](docs) ![e](gone.png) `[f](code.md)`\n")},
		"docs/a.md": {Data: []byte("# What `a_b` costs, at 5s/3s?\n## Limits\n## Limits\n```sh\n# comment\n```\n")},
		"docs/guides/b.md": {Data: []byte("| [a](../a.md#what-a_b-costs-at-5s3s) | [b](a.md) |\n|---|---|\n" +
			"| [c](../a.md#limits-1) [d](../a.md#limits-2) | [e](../a.md#comment) |\n")},
		"examples/main.hcl": {Data: []byte("# See docs/a.md#limits, docs/a.md#other and docs/gone.md.\n")},
	}
	want := []string{
		"README.md: #bottom: no such heading",
		"README.md: gone.png: no such file",
		"docs/guides/b.md: a.md: no such file",
		"docs/guides/b.md: ../a.md#limits-2: no such heading",
		"docs/guides/b.md: ../a.md#comment: no such heading",
		"examples/main.hcl: docs/a.md#other: no such heading",
		"examples/main.hcl: docs/gone.md: no such file",
	}
	if got := brokenLinks(t, repo); !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestDocPagesAreAllInTheReadme(t *testing.T) {
	repo := os.DirFS(docsRoot)
	readme, err := fs.ReadFile(repo, "README.md")
	if err != nil {
		t.Fatal(err)
	}
	links := parseDocPage(readme).links
	for _, page := range manualPages(t, repo) {
		if page != "README.md" && !slices.Contains(links, page) {
			t.Errorf("README.md has no link to %s", page)
		}
	}
}
