// Package imageserver gets a disk image out of an OS container image, verifies
// it, and serves it over HTTP to Ironic and its agent. Images are gigabytes, so
// they are only ever streamed.
package imageserver

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const maxChecksumFile = 1 << 20

// Image is a disk image that has been verified.
type Image struct {
	// Path is the file on this machine.
	Path string `json:"-"`
	// SHA256 is its digest in lower-case hex.
	SHA256 string `json:"sha256"`
	// Size and Modified are as they were when it was hashed.
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

// ChecksumName returns the name under which an image's SHA-256 file is served.
func ChecksumName(imageName string) string { return imageName + ".sha256" }

// Intact reports whether the file still looks like the one that was hashed.
func (i Image) Intact() bool {
	info, err := os.Stat(i.Path)
	return err == nil && info.Size() == i.Size && info.ModTime().Equal(i.Modified)
}

var checksumFileName = regexp.MustCompile(`(?i)md5|sha256|sha512`)

// Open verifies the named image in dir against the first checksum file there that lists it.
func Open(ctx context.Context, dir, name string) (Image, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return Image{}, err
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
		info, err := os.Stat(filepath.Join(dir, entry.Name()))
		if err != nil || info.IsDir() || info.Size() > maxChecksumFile || !checksumFileName.MatchString(entry.Name()) {
			continue
		}
		sums, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return Image{}, err
		}
		if want := listedDigest(string(sums), name); want != "" {
			return verify(ctx, filepath.Join(dir, name), want)
		}
	}
	return Image{}, fmt.Errorf("no checksum file in %s lists %s; the folder holds %q", dir, name, names)
}

var (
	gnuLine = regexp.MustCompile(`^(?P<digest>[[:xdigit:]]{32,})(?:\s+\*?(?P<name>.+))?$`)
	bsdLine = regexp.MustCompile(`^\w+ \((?P<name>.+)\) = (?P<digest>[[:xdigit:]]{32,})$`)
)

// listedDigest returns the digest that a checksum file gives for name, or "".
// A digest with no name beside it counts for any file.
func listedDigest(sums, name string) string {
	for line := range strings.Lines(strings.TrimPrefix(sums, "\ufeff")) {
		for _, form := range []*regexp.Regexp{gnuLine, bsdLine} {
			m := form.FindStringSubmatch(strings.TrimSpace(line))
			if m == nil {
				continue
			}
			if listed := m[form.SubexpIndex("name")]; listed == "" || path.Base(listed) == name {
				return strings.ToLower(m[form.SubexpIndex("digest")])
			}
		}
	}
	return ""
}

func verify(ctx context.Context, file, want string) (Image, error) {
	own := sha256.New()
	var listed hash.Hash
	switch len(want) {
	case 2 * sha256.Size:
		listed = own
	case 2 * sha512.Size:
		listed = sha512.New()
	case 2 * md5.Size:
		listed = md5.New()
	default:
		return Image{}, fmt.Errorf("the checksum of %s has %d digits, so is not MD5, SHA-256 or SHA-512", filepath.Base(file), len(want))
	}
	var hashes io.Writer = own
	if listed != own {
		hashes = io.MultiWriter(own, listed)
	}
	f, err := os.Open(file)
	if err != nil {
		return Image{}, err
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { f.Close() })()
	info, err := f.Stat()
	if err != nil {
		return Image{}, err
	}
	if _, err := io.Copy(hashes, f); err != nil {
		return Image{}, err
	}
	if got := hex.EncodeToString(listed.Sum(nil)); got != want {
		return Image{}, fmt.Errorf("%s has the digest %s, but its checksum file says %s", info.Name(), got, want)
	}
	return Image{Path: file, SHA256: hex.EncodeToString(own.Sum(nil)), Size: info.Size(), Modified: info.ModTime()}, nil
}
