package baremetalset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/api/condition"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/wave"
)

const serverReady = "OpenStackBaremetalSet provision server ready"

func generatedServerName(set *baremetal.OpenStackBaremetalSet) string {
	return set.Name + "-provisionserver"
}

// reconcileServer finds the image for new installs. An outage matters only while one is ahead.
func (r *reconciler) reconcileServer(ctx context.Context, s *scope) error {
	s.server = condition.Unknown(baremetal.ProvServerReadyCondition, "OpenStackBaremetalSet provision server not started")
	var err error
	if s.sound {
		err = r.findImage(ctx, s)
	}
	if s.image != nil {
		s.server = condition.True(baremetal.ProvServerReadyCondition, serverReady)
	} else if len(s.uninstalled()) == 0 && !slices.ContainsFunc(s.claimsIn(serving), s.approved) {
		s.server = condition.True(baremetal.ProvServerReadyCondition, "No host needs the provision server")
	}
	return err
}

func (r *reconciler) findImage(ctx context.Context, s *scope) error {
	if s.spec.OSImageDeploymentType == baremetal.PassThrough {
		s.image = &metal3.Image{URL: s.spec.OSContainerImageURL, Checksum: s.spec.OSImageChecksum}
		if s.image.Checksum != "" {
			s.image.ChecksumType = metal3.AutoChecksum
		}
		return r.dropGeneratedServer(ctx, s)
	}
	name := cmp.Or(s.spec.ProvisionServerName, generatedServerName(s.set))
	server, err := r.getServer(ctx, s, name)
	switch {
	case err != nil:
		return err
	case s.spec.ProvisionServerName != "" && server == nil:
		s.server = condition.Waiting(baremetal.ProvServerReadyCondition,
			fmt.Sprintf("OpenStackProvisionServer %s does not exist: create it, or remove provisionServerName", name))
		return nil
	case s.spec.ProvisionServerName != "":
		s.served = wave.Served(server.Spec.OSContainerImageURL, server.Spec.OSImage)
		s.useServer(server)
		return r.dropGeneratedServer(ctx, s)
	case server != nil && !generatedBy(s.set, server):
		s.server = condition.Failed(baremetal.ProvServerReadyCondition, condition.SeverityError,
			fmt.Sprintf("OpenStackProvisionServer %s is not this set's: delete it, or name it in provisionServerName", name))
		return nil
	}
	if server, err = r.generateServer(ctx, s, server); err == nil {
		s.useServer(server)
	}
	return err
}

// getServer returns nil if there is no such server.
func (r *reconciler) getServer(ctx context.Context, s *scope, name string) (*baremetal.OpenStackProvisionServer, error) {
	server := &baremetal.OpenStackProvisionServer{}
	if err := r.client.Get(ctx, types.NamespacedName{Namespace: s.set.Namespace, Name: name}, server); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return server, nil
}

// generateServer writes only the fields that the set has, so the allocated port stays.
func (r *reconciler) generateServer(ctx context.Context, s *scope, server *baremetal.OpenStackProvisionServer) (*baremetal.OpenStackProvisionServer, error) {
	fill := func(server *baremetal.OpenStackProvisionServer) {
		own(s.set, server)
		server.Spec.Interface = s.spec.ProvisioningInterface
		server.Spec.NodeSelector = s.spec.ProvisionServerNodeSelector
		server.Spec.OSImage, server.Spec.OSContainerImageURL = s.spec.OSImage, s.spec.OSContainerImageURL
		server.Spec.AgentImageURL, server.Spec.ApacheImageURL = s.spec.AgentImageURL, s.spec.ApacheImageURL
	}
	if server == nil {
		server = &baremetal.OpenStackProvisionServer{ObjectMeta: metav1.ObjectMeta{Namespace: s.set.Namespace, Name: generatedServerName(s.set)}}
		fill(server)
		err := r.client.Create(ctx, server)
		if apierrors.IsAlreadyExists(err) {
			err = errStale
		}
		return server, err
	}
	wanted := server.DeepCopy()
	fill(wanted)
	if server.DeletionTimestamp != nil || adopted(s.set, server) && equality.Semantic.DeepEqual(wanted.Spec, server.Spec) {
		return server, nil
	}
	return server, patch(ctx, r.client, server, fill)
}

// useServer sets either s.image, or s.server to the reason why it cannot.
func (s *scope) useServer(server *baremetal.OpenStackProvisionServer) {
	status := server.Status
	// Another operator's server has no observed generation.
	current := server.DeletionTimestamp == nil && (status.ObservedGeneration == 0 || status.ObservedGeneration == server.Generation)
	switch {
	case current && status.LocalImageURL != "" && status.OSImageSHA256 != "":
		s.image = &metal3.Image{URL: status.LocalImageURL, Checksum: status.OSImageSHA256, ChecksumType: metal3.SHA256}
	case current && status.LocalImageURL != "" && status.LocalImageChecksumURL != "":
		s.image = &metal3.Image{URL: status.LocalImageURL, Checksum: status.LocalImageChecksumURL,
			ChecksumType: cmp.Or(metal3.ChecksumType(status.OSImageChecksumType), metal3.AutoChecksum)}
	default:
		s.server = condition.Waiting(baremetal.ProvServerReadyCondition, "Waiting for OpenStackProvisionServer "+server.Name)
		if ready := status.Conditions.Get(condition.Ready); current && ready != nil && ready.Reason == condition.ReasonError {
			s.server = condition.Failed(baremetal.ProvServerReadyCondition, condition.SeverityWarning,
				fmt.Sprintf("OpenStackProvisionServer %s: %s", server.Name, clip(ready.Message)))
		}
	}
}

// dropGeneratedServer deletes the set's own server once no install and no set uses it.
func (r *reconciler) dropGeneratedServer(ctx context.Context, s *scope) error {
	server, err := r.getServer(ctx, s, generatedServerName(s.set))
	if server == nil || server.DeletionTimestamp != nil || !generatedBy(s.set, server) {
		return err
	}
	sets, err := r.setsWith(ctx, inServer(server.Namespace, server.Name))
	named := slices.ContainsFunc(sets, func(set baremetal.OpenStackBaremetalSet) bool {
		return set.Spec.ProvisionServerName == server.Name && set.Spec.OSImageDeploymentType != baremetal.PassThrough
	})
	downloading := slices.ContainsFunc(s.claimsIn(serving), func(c *claim) bool {
		return !installed(c.host) && fleet.ImageURL(&c.host.Spec) == server.Status.LocalImageURL
	})
	if err != nil || named || downloading {
		return err
	}
	return remove(ctx, r.client, server)
}
