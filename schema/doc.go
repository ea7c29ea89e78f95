// Package schema is vlab's language: it turns a folder of HCL into typed values.
//
// A block type declares each argument once, as an [Attr], and lists them in a [Type]. Decoding,
// defaults, validation, storage and the diff all follow from that declaration, and the same Attr
// reads the value back with its Go type:
//
//	var runs = schema.Int("runs", "How many runs are judged.", 1, 1000).Default(6)
//	n := runs.Get(instance.Args)
//
// [Load] parses a lab, [Config.Bind] gives its variables their values, and [Config.Walk] evaluates
// every instance after those that it refers to.
//
// Load turns the blocks of the lab and of all its modules into one list of nodes, each after those
// that it refers to. Walk evaluates each node once in every place, which is an instance of the
// node's module. Every expression is guarded, which bounds its work and keeps sensitive values out
// of its errors.
package schema
