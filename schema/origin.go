package schema

// Origin says where an argument's value comes from. Any other than the two constants names what the user set
// outside the block, such as an environment variable.
type Origin string

const (
	// Written is also the origin of stored values, and of a [Setting] that stands for no argument.
	Written Origin = ""
	// Default is the origin of a value that the schema or the block type has chosen.
	Default Origin = "default"
)

// Given reports whether the HCL gives the argument a value. One that is written as null has its
// default, and is not given.
func (v *Values) Given(f Field) bool { return v.origin(f.declaration().name) == Written }

// SetOrigin says where a block type found the value of an argument that is not given.
func (v *Values) SetOrigin(f Field, origin Origin) {
	if !v.Given(f) {
		v.setOrigin(f.declaration().name, origin)
	}
}

func (v *Values) setOrigin(name string, origin Origin) { v.ensure(name).origin = origin }

func (v *Values) origin(name string) Origin {
	if e := v.entry(name); e != nil {
		return e.origin
	}
	return Default
}
