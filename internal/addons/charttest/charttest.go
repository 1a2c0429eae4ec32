// Package charttest serves a tiny stand-in for Cilium's Helm chart from a registry on loopback.
// The chart gives DaemonSet cilium, Deployment cilium-operator and ConfigMap cilium-config.
package charttest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"embed"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

//go:embed chart
var files embed.FS

// Serve starts a registry that holds the chart, and returns a value for ciliumChart.
func Serve() (ref string, stop func(), err error) {
	const version = "1.18.0"
	server := httptest.NewServer(Registry())
	reference := server.Listener.Addr().String() + "/charts/cilium:" + version
	archive, err := Archive(version)
	if err == nil {
		err = Push(reference, archive)
	}
	if err != nil {
		server.Close()
		return "", nil, err
	}
	return "oci://" + reference, server.Close, nil
}

// Registry returns an empty, quiet registry.
func Registry() http.Handler {
	return registry.New(registry.Logger(log.New(io.Discard, "", 0)))
}

// Archive returns the chart, packed, with the given version.
func Archive(version string) ([]byte, error) {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zip)
	metadata := fstest.MapFS{"chart/Chart.yaml": {
		Data: fmt.Appendf(nil, "{apiVersion: v2, name: cilium, version: %q, appVersion: %[1]q}", version),
	}}
	err := errors.Join(archive.AddFS(metadata), archive.AddFS(files), archive.Close(), zip.Close())
	return packed.Bytes(), err
}

// Push stores a packed chart as Helm does.
func Push(reference string, archive []byte) error {
	tag, err := name.NewTag(reference, name.StrictValidation)
	if err != nil {
		return err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), "application/vnd.cncf.helm.config.v1+json")
	image, err := mutate.AppendLayers(base, static.NewLayer(archive, "application/vnd.cncf.helm.chart.content.v1.tar+gzip"))
	if err != nil {
		return err
	}
	return remote.Write(tag, image)
}
