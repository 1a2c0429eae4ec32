package sim

import (
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"hash"
	"regexp"
	"strings"
)

var (
	gnuChecksum = regexp.MustCompile(`^([0-9a-fA-F]+) [ *](.+)$`)
	bsdChecksum = regexp.MustCompile(`^(?:MD5|SHA256|SHA512) \((.+)\) = ([0-9a-fA-F]+)$`)
)

// findChecksum returns the digest that a checksum file gives for an image.
func findChecksum(file, imageName string) (string, error) {
	var lines []string
	for line := range strings.Lines(file) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	if len(lines) == 1 && !strings.Contains(lines[0], " ") {
		return lines[0], nil
	}
	for _, line := range lines {
		if m := gnuChecksum.FindStringSubmatch(line); m != nil && m[2] == imageName {
			return m[1], nil
		}
		if m := bsdChecksum.FindStringSubmatch(line); m != nil && m[1] == imageName {
			return m[2], nil
		}
	}
	return "", fmt.Errorf("the checksum file has no entry for %s", imageName)
}

// newHash returns the named algorithm or, given none, the one that the digest's length implies.
func newHash(algorithm, digest string) (hash.Hash, error) {
	if algorithm == "" {
		algorithm = map[int]string{32: "md5", 64: "sha256", 128: "sha512"}[len(digest)]
	}
	switch algorithm {
	case "md5":
		return md5.New(), nil
	case "sha256":
		return sha256.New(), nil
	case "sha512":
		return sha512.New(), nil
	}
	return nil, fmt.Errorf("a checksum of %d characters is not MD5, SHA-256 or SHA-512", len(digest))
}
