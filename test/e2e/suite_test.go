// Package e2e_test uses the built program as a person would, with stock git.
package e2e_test

import (
	"context"
	"testing"
	"time"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/kube"
	"github.com/metalsync/metalsync/internal/sim"
	"github.com/metalsync/metalsync/test/internal/rig"
)

const statusBranch = "metalsync/status"

var ctx = context.Background()

func TestE2E(t *testing.T) {
	RegisterFailHandler(Fail)
	log.SetLogger(GinkgoLogr)
	SetDefaultEventuallyTimeout(rig.Patience)
	SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	RunSpecs(t, "End to end")
}

func connect(kubeconfig string) client.Client {
	GinkgoHelper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	c, err := client.New(kube.Tuned(config), client.Options{Scheme: kube.NewScheme()})
	Expect(err).NotTo(HaveOccurred())
	return c
}

// versions returns the resource version of each of the fleet's objects, by UID.
func versions(c client.Client) map[string]string {
	GinkgoHelper()
	all := map[string]string{}
	for _, list := range []client.ObjectList{
		&metal3.BareMetalHostList{}, &baremetal.OpenStackBaremetalSetList{}, &baremetal.OpenStackProvisionServerList{},
		&corev1.SecretList{}, &v1alpha1.GitSyncList{},
	} {
		Expect(c.List(ctx, list)).To(Succeed())
		Expect(meta.EachListItem(list, func(o runtime.Object) error {
			object := o.(client.Object)
			all[object.GetName()+" "+string(object.GetUID())] = object.GetResourceVersion()
			return nil
		})).To(Succeed())
	}
	return all
}

// machinesIn returns what the simulator has on disk.
func machinesIn(dir string) []sim.Machine {
	GinkgoHelper()
	machines, err := sim.OpenMachines(dir)
	Expect(err).NotTo(HaveOccurred())
	return machines.All()
}

func output(dir string, args ...string) func() string {
	return func() string { return string(rig.Run(dir, args...).Out.Contents()) }
}
