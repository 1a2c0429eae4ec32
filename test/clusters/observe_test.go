package clusters_test

import (
	"encoding/json"
	"fmt"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/sim"
)

var (
	clusterKey = types.NamespacedName{Namespace: "default", Name: "edge"}
	// builtKey is that of the Cluster API Cluster.
	builtKey          = types.NamespacedName{Namespace: hostNamespace, Name: clusterKey.Name}
	clusterRecordPath = "clusters/" + clusterKey.String() + ".yaml"
)

func cluster() (*anywhere.Cluster, error) {
	c := &anywhere.Cluster{}
	return c, env.Client.Get(ctx, clusterKey, c)
}

func built() (*clusterv1.Cluster, error) {
	c := &clusterv1.Cluster{}
	return c, env.Client.Get(ctx, builtKey, c)
}

func record() (*clusterspec.Record, error) {
	c, err := built()
	if err != nil {
		return nil, err
	}
	return clusterspec.RecordOf(c)
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func list[T client.ObjectList](c client.Client, into T, options ...client.ListOption) T {
	GinkgoHelper()
	return must(into, c.List(ctx, into, options...))
}

func machines() []clusterv1.Machine { return list(env.Client, &clusterv1.MachineList{}).Items }

func hosts() []metal3.BareMetalHost { return list(env.Client, &metal3.BareMetalHostList{}).Items }

func workload() client.Client { return must(simulation.Workload(builtKey)) }

func workerNodes() []corev1.Node {
	return list(workload(), &corev1.NodeList{}, client.HasLabels{"tier"}).Items
}

// installsAndWipes counts what has been done to all disks.
func installsAndWipes() (total [2]int) {
	for _, machine := range hardware.All() {
		total[0] += machine.Installs
		total[1] += machine.Wipes + machine.Overwrites
	}
	return total
}

// expectRunning waits until metalsync, Cluster API and the workload cluster all say that the file is in force.
func expectRunning(file clusterFile) {
	GinkgoHelper()
	size, version := *controlPlaneSize+file.workers, HavePrefix("v"+file.minor+".")
	Eventually(func(g Gomega) {
		c, err := cluster()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(c.Status.ObservedGeneration).To(Equal(c.Generation))
		g.Expect(c.Status.Conditions.IsTrue("Ready")).To(BeTrue(), "%+v", c.Status.Conditions)
		var states []string
		for _, m := range machines() {
			states = append(states, fmt.Sprint(m.Spec.Version, " ", m.Status.Phase, " ", meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.AvailableCondition)))
		}
		g.Expect(states).To(And(HaveLen(size), HaveEach(And(version, HaveSuffix("Running true")))))
		g.Expect(list(workload(), &corev1.NodeList{}).Items).To(And(HaveLen(size), HaveEach(HaveField("Status.NodeInfo.KubeletVersion", version))))
	}).Should(Succeed())
}

// footing is all that must stay as it is when no machine is to be touched.
type footing struct {
	Disks []sim.Machine
	// Objects has the generation of each Cluster API object that a roll, a resize or a deletion would change.
	Objects map[string]int64
}

func currentFooting() footing {
	GinkgoHelper()
	f := footing{Disks: hardware.All(), Objects: map[string]int64{}}
	for _, kind := range []client.ObjectList{
		&clusterv1.ClusterList{}, &controlplanev1.KubeadmControlPlaneList{}, &clusterv1.MachineDeploymentList{}, &clusterv1.MachineSetList{}, &clusterv1.MachineList{},
	} {
		each(list(env.Client, kind), func(name string, o client.Object) { f.Objects[name] = o.GetGeneration() })
	}
	return f
}

// versions returns the resource version of every object of some kinds.
func versions(c client.Client, kinds ...client.ObjectList) map[string]string {
	GinkgoHelper()
	all := map[string]string{}
	for _, kind := range kinds {
		each(list(c, kind), func(name string, o client.Object) { all[name] = o.GetResourceVersion() })
	}
	return all
}

func each(objects client.ObjectList, visit func(name string, o client.Object)) {
	GinkgoHelper()
	Expect(meta.EachListItem(objects, func(item runtime.Object) error {
		o := item.(client.Object)
		visit(strings.Join([]string{fmt.Sprintf("%T", o), o.GetName(), string(o.GetUID())}, " "), o)
		return nil
	})).To(Succeed())
}

// describeState prints what says most about a spec that failed.
func describeState() {
	if c, err := cluster(); err == nil {
		GinkgoWriter.Printf("Cluster: %s\n", must(json.Marshal(c.Status)))
	}
	for _, m := range machines() {
		GinkgoWriter.Println("Machine:", m.Name, m.Spec.Version, m.Status.Phase, meta.FindStatusCondition(m.Status.Conditions, clusterv1.ReadyCondition))
	}
}
