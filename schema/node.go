package schema

import "github.com/hashicorp/hcl/v2"

// node is whatever is evaluated as a whole, once in each instance of its module.
type node struct {
	role role
	// addr has no module and no key.
	addr   Addr
	module *module
	header hcl.Range

	expr      hcl.Expression // of a local, an output or an input
	sensitive bool           // of an output
	variable  *variable      // of an input or a variable

	typ  *Type    // of a resource
	body hcl.Body // of a resource, without the meta-arguments
	// static is set if body has no dynamic block, and no name that its type lacks.
	static bool
	// child is the module that a call loads, or that an input goes into. It is nil if it cannot be loaded.
	child *module

	count, forEach hcl.Expression
	dependsOn      []hcl.Traversal

	refs []reference
	// unresolved has the roots of the references that are errors. They read as unknown.
	unresolved []string
	usesEach   bool
	// referenced is set if anything that is written refers to the node.
	referenced bool
}

type role int

const (
	resourceRole role = iota
	localRole
	outputRole
	// callRole is a module block. It makes the module's instances.
	callRole
	// inputRole gives a variable its value. In a module block it belongs to the calling module.
	inputRole
	// variableRole validates an input.
	variableRole
	// doneRole is [module.done].
	doneRole
)

// reference is one use of a node by another.
type reference struct {
	to  *node
	at  hcl.Range
	use use
	// key picks the instance that is used, if the syntax tells.
	key hcl.Expression
	// inner has the nodes that are used inside the module, if to is a call.
	inner []*node
}

// use says what a reference is for, which decides what an instance must wait for.
type use int

const (
	// inValue waits for every instance that the value may come from.
	inValue use = iota
	// inRef is inside an argument that names resources. It waits only for those that it names.
	inRef
	// inPeer is inside a [Peer] argument, and only orders the evaluation.
	inPeer
	// inExpansion is inside count or for_each. It waits only if it passes on unknown values.
	inExpansion
	// inDependsOn waits whatever becomes of the value.
	inDependsOn
	// implied is not written, and only orders the evaluation.
	implied
)

func (k kind) use() use {
	switch {
	case k.peer:
		return inPeer
	case k.refs:
		return inRef
	default:
		return inValue
	}
}

func (n *node) repeated() bool { return n.count != nil || n.forEach != nil }

// String returns the node's address, without the keys of the modules around it.
func (n *node) String() string {
	m := n.module
	if n.role == inputRole {
		m = n.child
	}
	if m.call == nil {
		return n.addr.String()
	}
	if n.role == doneRole {
		return m.call.String()
	}
	return m.call.String() + "." + n.addr.String()
}
