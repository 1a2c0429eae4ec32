package imageserver

import (
	"crypto/sha256"
	"fmt"

	"github.com/google/go-containerregistry/pkg/crane"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
)

// Build returns an OS container image in the stock layout: a disk image and its
// checksum file at the root, named by SRC_DIR and CHECKSUM_FILE. It has no
// command to copy them out, so Pull can use it and a pod cannot.
func Build(imageName string, content []byte) (v1.Image, error) {
	image, err := crane.Image(map[string][]byte{
		imageName:               content,
		ChecksumName(imageName): fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(content), imageName),
	})
	if err != nil {
		return nil, err
	}
	return mutate.Config(image, v1.Config{Env: []string{"SRC_DIR=/", "CHECKSUM_FILE=" + ChecksumName(imageName)}})
}
