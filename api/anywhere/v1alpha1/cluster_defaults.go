package v1alpha1

import "cmp"

// Default fills in what a file may leave out.
func (c *Cluster) Default() {
	c.Spec.ManagementCluster.Name = cmp.Or(c.Spec.ManagementCluster.Name, c.Name)
	for i := range c.Spec.WorkerNodeGroupConfigurations {
		group := &c.Spec.WorkerNodeGroupConfigurations[i]
		if i == 0 {
			group.Name = cmp.Or(group.Name, "md-0")
		}
		if group.Count == nil {
			group.Count = new(1)
			if group.AutoScalingConfiguration != nil {
				*group.Count = group.AutoScalingConfiguration.MinCount
			}
		}
	}
}

// SelfManaged reports whether the cluster runs its own controllers.
func (c *Cluster) SelfManaged() bool {
	return cmp.Or(c.Spec.ManagementCluster.Name, c.Name) == c.Name
}

// Paused reports whether the cluster is to be left as it is.
func (c *Cluster) Paused() bool {
	return c.Annotations[PausedAnnotation] == "true"
}
