package clusters_test

import (
	"fmt"
	"reflect"
	"time"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/addons/charttest"
	"github.com/metalsync/metalsync/internal/capitest"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/gittest"
	"github.com/metalsync/metalsync/internal/sim"
	"github.com/metalsync/metalsync/internal/syncs"
	"github.com/metalsync/metalsync/test/internal/rig"
)

var _ = Describe("A Cluster on Metal3, from push to removal", Ordered, func() {
	var (
		s    *site
		file clusterFile
		// before is from the start of each spec.
		before     footing
		disks      [2]int
		bystanders []sim.Machine
	)
	otherMachines := func() []sim.Machine {
		return []sim.Machine{hardware.Get(rig.MAC(hostNamespace, setHost)), hardware.Get(rig.MAC(hostNamespace, ownHost))}
	}
	expectDisks := func(installs, wipes int) {
		GinkgoHelper()
		Expect(installsAndWipes()).To(Equal([2]int{disks[0] + installs, disks[1] + wipes}), "installs and wipes")
	}
	expectUntouched := func() {
		GinkgoHelper()
		Consistently(currentFooting).Should(Equal(before))
	}

	BeforeAll(func() {
		chart, stop, err := charttest.Serve()
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(stop)
		file = clusterFile{endpoint: must(capitest.FreeEndpoint(ctx)), chart: chart, minor: "1.33", workers: 1, tier: "web"}
		s = &site{Repo: gittest.New(GinkgoT())}
		s.tip = s.Push(hostFiles())
		startControllers(v1alpha1.GitSyncSpec{URL: s.URL, Path: "fleet", Interval: &metav1.Duration{Duration: time.Hour}})
		s.expectApplied()
		Eventually(otherMachines).Should(HaveEach(And(HaveField("Installs", 1), HaveField("PoweredOn", true))))
		Eventually(hosts).Should(HaveEach(HaveField("Status.Provisioning.State", BeElementOf(metal3.StateAvailable, metal3.StateProvisioned))))
		bystanders = otherMachines()
	})

	BeforeEach(func() { before, disks = currentFooting(), installsAndWipes() })

	AfterEach(func() {
		if CurrentSpecReport().Failed() {
			describeState()
		}
		expectWithinBounds()
		Expect(otherMachines()).To(Equal(bystanders), "a machine outside the cluster was touched")
		// Git says that the hosts are off. That must not count while the cluster holds them.
		Expect(hardware.All()).To(HaveEach(HaveField("PowerOffs", 0)))
	})

	It("is admitted, and yields Machines with bootstrap data", func() {
		s.push(file.files())
		s.expectApplied()
		Eventually(machines).Should(And(HaveLen(*controlPlaneSize+1), HaveEach(HaveField("Spec.Bootstrap.DataSecretName", Not(BeNil())))))
		var data []string
		for _, machine := range machines() {
			var secret corev1.Secret
			Expect(env.Client.Get(ctx, types.NamespacedName{Namespace: hostNamespace, Name: *machine.Spec.Bootstrap.DataSecretName}, &secret)).To(Succeed())
			data = append(data, string(secret.Data["value"]))
		}
		Expect(data).To(HaveEach(ContainSubstring(file.endpoint + ":6443")))
		Expect(data).To(ContainElements(And(ContainSubstring("kubeadm init"), ContainSubstring("kube-vip")), ContainSubstring("kubeadm join")))
	})

	It("becomes Ready, with its CNI, on hosts that nothing else uses", func() {
		expectRunning(file)
		Expect(list(workload(), &appsv1.DaemonSetList{}).Items).To(ContainElement(HaveField("Name", "cilium")))
		Expect(workerNodes()).To(ConsistOf(HaveField("Name", BeElementOf(workerHosts()))))
		Expect(hardware.Get(rig.MAC(hostNamespace, workerNodes()[0].Name)).ImageURL).To(Equal(file.image()))
		Expect(installsAndWipes()).To(Equal([2]int{len(bystanders) + *controlPlaneSize + 1, 0}))
	})

	It("appears on the status branch, without a secret", func() {
		Eventually(s.recorded(clusterRecordPath)).Should(And(ContainSubstring("running: true"), ContainSubstring("ready: true"), ContainSubstring("v1.33.")))
		Expect(s.recorded("README.md")()).To(ContainSubstring(clusterKey.Name))
		Expect(s.Git("-C", s.Bare, "log", "--patch", syncs.DefaultStatusBranch)).NotTo(Or(ContainSubstring("PRIVATE KEY"), ContainSubstring(rig.Password)))
	})

	It("grows by a push, with no consent", func() {
		file.workers = 2
		s.push(file.files())
		s.expectApplied()
		expectRunning(file)
		expectDisks(1, 0)
	})

	It("changes its nodes' labels and taints with no reinstall", func() {
		file.tier = "batch"
		s.push(file.files())
		s.expectApplied()
		Eventually(workerNodes).Should(And(HaveLen(2), HaveEach(And(
			HaveField("Labels", HaveKeyWithValue("tier", "batch")),
			HaveField("Spec.Taints", ConsistOf(HaveField("Value", "batch")))))))
		expectRunning(file)
		Consistently(hardware.All).Should(Equal(before.Disks))
		Expect(currentFooting().Objects).To(HaveLen(len(before.Objects)))
	})

	It("makes no write and no commit while idle", func() {
		activity := func() []any {
			return []any{
				len(writes.all()), s.CommitCount(syncs.DefaultStatusBranch),
				versions(workload(), &corev1.NodeList{}, &appsv1.DaemonSetList{}, &appsv1.DeploymentList{}, &corev1.ConfigMapList{}, &corev1.SecretList{}),
			}
		}
		// The status branch is written in batches, so the last change may still be on its way.
		Eventually(s.recorded("status.yaml")).Should(ContainSubstring(s.tip))
		Eventually(s.recorded(clusterRecordPath)).Should(And(ContainSubstring("tier: batch"), ContainSubstring("ready: true")))
		var last []any
		Eventually(func() bool {
			previous := last
			last = activity()
			return reflect.DeepEqual(previous, last)
		}, rig.Patience, 3*time.Second).Should(BeTrue(), func() string { return fmt.Sprint(writes.all()) })
		// A pass over an unchanged cluster must write nothing either.
		annotate(must(built()), "example.com/note", `"idle"`)
		annotate(must(cluster()), "example.com/note", `"idle"`)
		Consistently(activity, 5*time.Second).Should(Equal(last), func() string { return fmt.Sprint(writes.all()[last[0].(int):]) })
	})

	It("refuses a push that skips a minor version, whole", func() {
		applied := versions(env.Client, &anywhere.ClusterList{}, &v1alpha1.Metal3MachineConfigList{}, &corev1.ConfigMapList{})
		skipping := file
		skipping.minor = "1.35"
		files := skipping.files()
		files["fleet/note.yaml"] = rig.ConfigMap(hostNamespace, "note", "part of the same commit")
		s.push(files)
		Expect(s.expectStopped(v1alpha1.InvalidCommitReason)).To(And(ContainSubstring(clusterPath), ContainSubstring("kubernetesVersion")))
		expectUntouched()
		Expect(versions(env.Client, &anywhere.ClusterList{}, &v1alpha1.Metal3MachineConfigList{}, &corev1.ConfigMapList{})).To(Equal(applied))
	})

	It("rolls to the next version only after consent", func() {
		file.minor = "1.34"
		s.push(file.files())
		s.expectHeld("roll", "control-plane", "workers")
		expectUntouched()

		s.approve()
		expectRunning(file)
		size := *controlPlaneSize + file.workers
		expectDisks(size, size)
		for _, machine := range machines() {
			Expect(hardware.Get(rig.MAC(hostNamespace, machine.Status.NodeRef.Name)).ImageURL).To(Equal(file.image()))
		}
		Eventually(s.recorded(clusterRecordPath)).Should(And(ContainSubstring("v1.34."), Not(ContainSubstring("v1.33."))))
	})

	It("shrinks only after consent", func() {
		file.workers = 1
		s.push(file.files())
		s.expectHeld("shrink", "workers")
		expectUntouched()

		s.approve()
		expectRunning(file)
		expectDisks(0, 1)
	})

	It("does not use that consent again after a revert", func() {
		file.workers = 2
		s.push(file.files())
		s.expectApplied()
		expectRunning(file)
		before = currentFooting()

		// The tree is again the one that was approved, approval and all.
		s.Git("revert", "--no-commit", "HEAD")
		s.push(nil)
		s.expectHeld("shrink", "workers")
		expectUntouched()
		s.push(file.files())
		s.expectApplied()
	})

	It("is adopted as it runs when its record is lost", func() {
		annotate(must(built()), clusterspec.RecordAnnotation, "null")
		Eventually(record).Should(And(Not(BeNil()), HaveField("Guarded", true), HaveField("Running", true)))
		expectRunning(file)
		expectUntouched()
	})

	It("loses no machine to kubectl delete, and comes back from Git", func() {
		deleted := must(cluster())
		Expect(env.Client.Delete(ctx, deleted)).To(Succeed())
		Eventually(cluster).Should(HaveField("UID", Not(Equal(deleted.UID))))
		expectRunning(file)
		expectUntouched()
	})

	It("cannot be removed while it says that it runs its own controllers", func() {
		s.push(nil, clusterPath)
		Expect(s.expectStopped(v1alpha1.InvalidCommitReason)).To(ContainSubstring("it manages itself"))
		file.annotations = anywhere.ManagedByCLIAnnotation + `: "true"`
		s.push(file.files())
		s.expectApplied()
		expectUntouched()
	})

	It("is removed only after consent, and gives its hosts back", func() {
		s.push(nil, clusterPath)
		s.expectHeld("wipe", "control-plane", "workers")
		expectUntouched()

		s.approve()
		Eventually(func() error { _, err := built(); return err }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
		Eventually(func() error { _, err := cluster(); return err }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
		expectDisks(0, *controlPlaneSize+file.workers)
		Expect(hosts()).To(HaveEach(Or(
			HaveField("Name", BeElementOf(setHost, ownHost)),
			And(HaveField("Spec.ConsumerRef", BeNil()), HaveField("Status.Provisioning.State", metal3.StateAvailable)))))
		Eventually(s.recorded("cluster-tombstones/" + clusterKey.String() + ".yaml")).Should(ContainSubstring("fate: retired"))
		// The tombstone follows the Cluster API Cluster, and the Cluster goes a moment later.
		Eventually(s.recorded(clusterRecordPath)).Should(BeEmpty())
	})
})
