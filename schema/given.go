package schema

// Given reports whether the HCL gives the argument a value. One that is written as null has its
// default, and is not given.
func (v *Values) Given(f Field) bool {
	source := v.sources[f.declaration().name]
	if source == nil {
		return false
	}
	value, diags := source.Expr.Value(v.scope)
	return diags.HasErrors() || !value.IsNull()
}
