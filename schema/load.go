package schema

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"vlab/internal/phrase"
)

// Config is a parsed lab.
type Config struct {
	folder    *folder
	types     map[string]*Type
	variables map[string]*variable
	nodes     map[Addr]*node
	order     []*node // each after those that it refers to
}

// The roots of references, and the types of nodes, that are not resources.
const (
	varRoot    = "var"
	localRoot  = "local"
	outputRoot = "output"
)

// node is a resource block, a local or an output: whatever is evaluated as a whole.
type node struct {
	addr   Addr
	header hcl.Range

	expr hcl.Expression // of a local or an output

	typ            *Type
	body           hcl.Body // without the meta-arguments
	count, forEach hcl.Expression
	dependsOn      []hcl.Traversal

	// refs has one entry for each reference to another node; vars names the variables used.
	refs []reference
	vars []string
}

// Load reads every *.hcl file in dir, except hidden files and *.vars.hcl. The Config is never nil,
// so that [Config.Files] can show the lines that diagnostics point at.
func Load(dir string, types []*Type) (*Config, hcl.Diagnostics) { return load(newFolder(dir), types) }

// LoadSnapshot is [Load] for what [Config.Snapshot] returned. It never reads the disk.
func LoadSnapshot(files map[string][]byte, types []*Type) (*Config, hcl.Diagnostics) {
	f := newFolder(".")
	f.frozen = true
	maps.Copy(f.content, files)
	return load(f, types)
}

func load(f *folder, types []*Type) (*Config, hcl.Diagnostics) {
	c := &Config{
		folder: f, types: map[string]*Type{},
		variables: map[string]*variable{}, nodes: map[Addr]*node{},
	}
	for _, t := range types {
		c.types[t.Name] = t
	}
	entries, err := f.list(".")
	if err != nil {
		return c, hcl.Diagnostics{errorf(hcl.Range{}, "Cannot read the lab", "%s", phrase.Sentence(err))}
	}
	var (
		diags  hcl.Diagnostics
		bodies []hcl.Body
	)
	for _, name := range entries {
		if strings.HasPrefix(name, ".") || !strings.HasSuffix(name, ".hcl") || strings.HasSuffix(name, ".vars.hcl") {
			continue
		}
		body, fileDiags := c.parse(name)
		diags, bodies = append(diags, fileDiags...), append(bodies, body)
	}
	if len(bodies) == 0 {
		where, _ := filepath.Abs(f.dir)
		diags = append(diags, errorf(hcl.Range{}, "No lab here", "There is no *.hcl file in %s. Name the lab's folder with -chdir.", where))
	}
	// What follows a syntax error is guesswork.
	if diags.HasErrors() {
		return c, diags
	}
	for _, body := range bodies {
		diags = append(diags, c.declareAll(body)...)
	}
	return c, append(diags, c.link()...)
}

func (c *Config) parse(path string) (hcl.Body, hcl.Diagnostics) {
	src, err := c.folder.read(path)
	if err != nil {
		return nil, hcl.Diagnostics{errorf(hcl.Range{}, "Cannot read a file", "%s", phrase.Sentence(err))}
	}
	file, diags := hclsyntax.ParseConfig(src, c.folder.locate(path), hcl.InitialPos)
	c.folder.show(c.folder.locate(path), file)
	return file.Body, diags
}

func (c *Config) declareAll(body hcl.Body) hcl.Diagnostics {
	top := &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "locals"}}}
	for _, name := range append([]string{"variable", outputRoot}, slices.Sorted(maps.Keys(c.types))...) {
		top.Blocks = append(top.Blocks, hcl.BlockHeaderSchema{Type: name, LabelNames: []string{"name"}})
	}
	content, diags := body.Content(top)
	for _, block := range content.Blocks {
		if len(block.Labels) > 0 && !hclsyntax.ValidIdentifier(block.Labels[0]) {
			diags = append(diags, errorf(block.LabelRanges[0], "Invalid name",
				"A name starts with a letter or an underscore, and has only letters, digits, underscores and dashes."))
			continue
		}
		switch block.Type {
		case "variable":
			diags = append(diags, c.declareVariable(block)...)
		case "locals":
			diags = append(diags, c.declareLocals(block)...)
		case outputRoot:
			diags = append(diags, c.declareOutput(block)...)
		default:
			diags = append(diags, c.declareResource(block)...)
		}
	}
	return diags
}

func (c *Config) declareLocals(block *hcl.Block) hcl.Diagnostics {
	attrs, diags := block.Body.JustAttributes()
	for name, a := range attrs {
		diags = append(diags, c.add(&node{addr: Addr{Type: localRoot, Name: name}, header: a.NameRange, expr: a.Expr})...)
	}
	return diags
}

func (c *Config) declareOutput(block *hcl.Block) hcl.Diagnostics {
	content, diags := block.Body.Content(&hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "value", Required: true}, {Name: "description"}},
	})
	value, ok := content.Attributes["value"]
	if !ok {
		return diags
	}
	return append(diags, c.add(&node{addr: Addr{Type: outputRoot, Name: block.Labels[0]}, header: block.DefRange, expr: value.Expr})...)
}

func (c *Config) declareResource(block *hcl.Block) hcl.Diagnostics {
	meta, body, diags := block.Body.PartialContent(&hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "count"}, {Name: "for_each"}, {Name: "depends_on"}},
	})
	n := &node{addr: Addr{Type: block.Type, Name: block.Labels[0]}, header: block.DefRange, typ: c.types[block.Type], body: body}
	if a, ok := meta.Attributes["count"]; ok {
		n.count = a.Expr
	}
	if a, ok := meta.Attributes["for_each"]; ok {
		n.forEach = a.Expr
		if n.count != nil {
			diags = append(diags, errorf(a.NameRange, "Both count and for_each", "A block takes one or the other."))
		}
	}
	if a, ok := meta.Attributes["depends_on"]; ok {
		exprs, listDiags := hcl.ExprList(a.Expr)
		diags = append(diags, listDiags...)
		for _, expr := range exprs {
			traversal, exprDiags := hcl.AbsTraversalForExpr(expr)
			if diags = append(diags, exprDiags...); !exprDiags.HasErrors() {
				n.dependsOn = append(n.dependsOn, traversal)
			}
		}
	}
	return append(diags, c.add(n)...)
}

func (c *Config) add(n *node) hcl.Diagnostics {
	if earlier, ok := c.nodes[n.addr]; ok {
		return hcl.Diagnostics{errorf(n.header, "Duplicate name", "%s is already declared at %s.", n.addr, earlier.header)}
	}
	c.nodes[n.addr] = n
	return nil
}
