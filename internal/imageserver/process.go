package imageserver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"strconv"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// The keys of the ConfigMap in which a pod tells the controller what only it can see.
const (
	// ReportPod is the UID of the pod that the other keys describe.
	ReportPod          = "podUID"
	ReportSHA256       = "sha256"
	ReportAddress      = "address"
	ReportAddressError = "addressError"
)

const reportInterval = 5 * time.Second

// Process is `metalsync serve-image`: the one process of a provision server's pod.
type Process struct {
	dir, imageName, address, nic string
	port                         uint16
	report                       client.ObjectKey
	podUID                       string
}

// Bind declares the flags. The controller's Deployments use them, so they never change.
func (p *Process) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&p.dir, "dir", ".", "folder that holds the disk image and its checksum file")
	flags.StringVar(&p.imageName, "image", "", "file name of the disk image (required)")
	flags.StringVar(&p.address, "address", "127.0.0.1", "address to listen on; empty for all")
	flags.Uint16Var(&p.port, "port", 6190, "port to listen on")
	flags.StringVar(&p.report.Name, "report", "", "in a pod: ConfigMap that receives the digest and the address")
	flags.StringVar(&p.report.Namespace, "namespace", "", "in a pod: namespace of that ConfigMap")
	flags.StringVar(&p.podUID, "pod-uid", "", "in a pod: its UID")
	flags.StringVar(&p.nic, "interface", "", "in a pod: network interface whose address is reported")
}

// Run verifies the image and serves it until ctx ends. It calls connect only if there is a report to make.
func (p *Process) Run(ctx context.Context, connect func() (client.Client, error)) error {
	if p.imageName == "" {
		return errors.New("name the disk image with --image")
	}
	server, err := Listen(net.JoinHostPort(p.address, strconv.Itoa(int(p.port))))
	if err != nil {
		return err
	}
	defer server.Close()
	image, err := Open(ctx, p.dir, p.imageName)
	if err != nil {
		return err
	}
	var cluster client.Client
	if p.report.Name != "" {
		if cluster, err = connect(); err != nil {
			return err
		}
	}
	server.Offer(&image)
	log.FromContext(ctx).Info("serving", "image", p.imageName, "address", server.Address(), "sha256", image.SHA256)
	for image.Intact() {
		// Downloads go on while the API server is away.
		if err := p.publish(ctx, cluster, image); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "reporting to the controller", "configMap", p.report)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(reportInterval):
		}
	}
	return fmt.Errorf("%s has changed since it was verified", image.Path)
}

// publish writes the report, if it differs from the one that is there.
func (p *Process) publish(ctx context.Context, cluster client.Client, image Image) error {
	if cluster == nil {
		return nil
	}
	report := map[string]string{ReportPod: p.podUID, ReportSHA256: image.SHA256}
	if p.nic != "" {
		if address, err := InterfaceAddress(p.nic); err != nil {
			report[ReportAddressError] = err.Error()
		} else {
			report[ReportAddress] = address.String()
		}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var configMap corev1.ConfigMap
	if err := cluster.Get(ctx, p.report, &configMap); err != nil || maps.Equal(configMap.Data, report) {
		return err
	}
	configMap.Data = report
	return cluster.Update(ctx, &configMap)
}
