package baremetalset

import (
	"fmt"
	"os"
	"strconv"
	"time"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
)

// SET_ENTRIES=2000 runs this at full size.
var _ = It("claims each host of a large set with one write", func() {
	size := 30
	if text := os.Getenv("SET_ENTRIES"); text != "" {
		size = now(func() (int, error) { return strconv.Atoi(text) })
	}
	stopMetal3()
	defer startMetal3()
	set := newSet("compute")
	var hosts []*Host
	for i := range size {
		hosts = append(hosts, newHost(fmt.Sprintf("r%03d-h%02d", i/40, i%40)))
		set.Spec.BaremetalHosts[fmt.Sprintf("edpm-compute-%d", i)] = baremetal.InstanceSpec{CtlPlaneIP: fmt.Sprintf("2001:db8::%x/64", i+1)}
	}
	Expect(forEach(hosts, func(h *Host) error {
		if err := k8s.Create(ctx, h); err != nil {
			return err
		}
		h.Status.Provisioning.State = metal3.StateAvailable
		return k8s.Status().Update(ctx, h)
	})).To(HaveLen(size))

	start := time.Now()
	create(set)
	Eventually(func() int { return len(now(current(set)).Status.BaremetalHosts) }).
		WithTimeout(10 * time.Minute).WithPolling(time.Duration(size) * time.Millisecond).Should(Equal(size))
	AddReportEntry("claimed", fmt.Sprintf("%d hosts in %s", size, time.Since(start).Round(time.Second)))
	Expect(wire.seen("PATCH", ns, "/baremetalhosts/")).To(HaveLen(size))
	Expect(wire.seen("POST", ns, "/secrets")).To(HaveLen(2 * size))
})
