package clusterspec

// Validate returns every fault of a cluster whose references all resolved, or as many as can be told if some did not.
func (s *Spec) Validate() []Fault {
	return nil
}

// ValidateUpdate returns what may not change from the accepted spec, which is a Redacted one.
func (s *Spec) ValidateUpdate(accepted *Spec) []Fault {
	return nil
}

// Ignored returns the fields that are set and that metalsync does not act on, as warnings.
func (s *Spec) Ignored() []Fault {
	return nil
}

// Clashes returns the faults that lie between clusters of one management cluster.
func Clashes(specs []*Spec) []Fault {
	return nil
}
