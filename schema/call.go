package schema

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"vlab/internal/phrase"
)

// declareCall declares a module block, and loads its folder.
func (l *loader) declareCall(m *module, block *hcl.Block) {
	call := blockNode(callRole, m, block)
	args, diags := l.metaArguments(call, block.Body).JustAttributes()
	if l.keep(diags); !l.add(call) {
		return
	}
	source, ok := args["source"]
	if !ok {
		l.errorf(call.header, "Missing required argument", `Set "source" here, to a folder such as "./modules/%s".`, call.addr.Name)
		return
	}
	delete(args, "source")
	dir, ok := l.sourceFolder(m, source)
	if !ok {
		return
	}
	bodies, err := l.parseFolder(dir)
	if err != nil {
		l.errorf(source.Expr.Range(), "No module here", "%s", phrase.Sentence(err))
	}
	if bodies != nil {
		call.child = newModule(dir, call)
		l.declareModule(call.child, bodies)
		l.connect(call, args)
	}
}

// sourceFolder returns the folder that a module block names, from the lab's.
func (l *loader) sourceFolder(caller *module, source *hcl.Attribute) (string, bool) {
	at, before := source.Expr.Range(), len(l.diags)
	text := l.constant(source, cty.StringVal("")).AsString()
	if len(l.diags) > before {
		return "", false
	}
	if first, _, _ := strings.Cut(text, "/"); first != "." && first != ".." {
		l.errorf(at, "Invalid module source", `A module is a local folder, whose path starts with "./" or "../".`)
		return "", false
	}
	dir := path.Join(caller.dir, text)
	chain := []string{dir}
	for m := caller; ; m = m.call.module {
		if chain = slices.Insert(chain, 0, m.dir); m.dir == dir {
			l.errorf(at, "Cycle of modules", "%s.", strings.Join(chain, " -> "))
			return "", false
		}
		if m.call == nil {
			break
		}
	}
	if len(chain)-1 > maxModuleDepth {
		l.errorf(at, "Modules nested too deeply", "Modules can lie %d deep at most.", maxModuleDepth)
		return "", false
	}
	return dir, true
}

// connect gives each input of a module its argument from the module block.
func (l *loader) connect(call *node, args hcl.Attributes) {
	variables := call.child.variables
	names := slices.Sorted(maps.Keys(variables))
	for name, a := range args {
		if v, ok := variables[name]; ok {
			v.input.expr = a.Expr
		} else {
			l.errorf(a.NameRange, "Unsupported argument", "The module has no variable %q.%s", name, phrase.Suggest(name, names))
		}
	}
	for _, name := range names {
		if v := variables[name]; v.input.expr == nil && v.fallback == nil {
			l.errorf(call.header, "Missing required argument", "%s", strings.TrimSpace(`Set "`+name+`" here. `+v.description))
		}
	}
}
