package schema

import "github.com/zclconf/go-cty/cty"

// AddrMap declares a map whose values name resources of one type. Unlike a [Ref] it keeps no ID, so
// it does not change when one of them is created anew.
func AddrMap(name, doc, typeName string) Attr[map[string]Addr] {
	put := func(addr Addr) cty.Value { return refValue(addr, cty.StringVal("")) }
	k := kind{name: typeName, ty: refType(), parse: func(v cty.Value) (cty.Value, error) {
		ref, err := parseRef(v, []string{typeName})
		if err != nil || !ref.IsKnown() {
			return ref, err
		}
		return put(refAddr(ref)), nil
	}}
	return Map(name, doc, func(name, doc string) Attr[Addr] { return declare(name, doc, k, refAddr, put) })
}
