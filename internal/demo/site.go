package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/renameio/v2"

	"github.com/metalsync/metalsync/clusters"
	"github.com/metalsync/metalsync/gitsync"
	"github.com/metalsync/metalsync/internal/gitserver"
	"github.com/metalsync/metalsync/internal/imageserver"
)

const (
	repository = "fleet.git"
	// exampleRegistry is what the example's files name. The demo puts its own address there.
	exampleRegistry = "registry.example"
	osImage         = "/lab/os:1"
	diskImage       = "lab-os.qcow2"
)

// site is the Git server and the registry, which share one port.
type site struct {
	address string
	server  *http.Server
}

func (s *site) cloneURL() string {
	return "http://" + s.address + "/" + repository
}

func openSite(ctx context.Context, dir string) (*site, error) {
	repositories := filepath.Join(dir, "repositories")
	_, err := git.PlainInitWithOptions(filepath.Join(repositories, repository), &git.PlainInitOptions{
		Bare: true, InitOptions: git.InitOptions{DefaultBranch: plumbing.NewBranchReferenceName(branch)},
	})
	if err != nil && !errors.Is(err, git.ErrRepositoryAlreadyExists) {
		return nil, err
	}
	gitHandler, err := gitserver.Handler(repositories)
	if err != nil {
		return nil, err
	}
	listener, err := listen(ctx, filepath.Join(dir, "address"))
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/v2/", registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	mux.Handle("/", gitHandler)
	s := &site{address: listener.Addr().String(), server: &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}}
	go func() { _ = s.server.Serve(listener) }()

	if err := errors.Join(s.pushImage(ctx), s.seed(ctx, filepath.Join(dir, "seed"))); err != nil {
		return nil, errors.Join(err, s.server.Close())
	}
	return s, nil
}

// listen takes the address of the last run, since clones and the fleet's files name it.
func listen(ctx context.Context, addressFile string) (net.Listener, error) {
	address, err := os.ReadFile(addressFile)
	if errors.Is(err, fs.ErrNotExist) {
		address = []byte("127.0.0.1:0")
	} else if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", string(address))
	if err != nil {
		return nil, fmt.Errorf("this demo's Git server needs its old address: %w; free it, or use another --dir", err)
	}
	return listener, renameio.WriteFile(addressFile, []byte(listener.Addr().String()), 0o600)
}

func (s *site) pushImage(ctx context.Context) error {
	image, err := imageserver.Build(diskImage, bytes.Repeat([]byte("This is not an operating system.\n"), 1<<15))
	if err != nil {
		return err
	}
	ref, err := name.ParseReference(s.address + osImage)
	if err != nil {
		return err
	}
	return remote.Write(ref, image, remote.WithContext(ctx))
}

// seed commits the example fleet, unless the repository has its branch already.
func (s *site) seed(ctx context.Context, scratch string) error {
	defer os.RemoveAll(scratch)
	cache, err := gitsync.NewCache(scratch, gitsync.CacheOptions{})
	if err != nil {
		return err
	}
	_, err = cache.Update(ctx, gitsync.Remote{URL: s.cloneURL()}, branch, func(tip *gitsync.Tree) (gitsync.Change, error) {
		change := gitsync.Change{Message: "Add the lab", Write: map[string][]byte{}}
		if entries, err := tip.ReadDir("."); err != nil || len(entries) > 0 {
			return change, err
		}
		return change, fs.WalkDir(clusters.FS, path.Base(fleetPath), func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := clusters.FS.ReadFile(file)
			change.Write[path.Join(path.Dir(fleetPath), file)] = bytes.ReplaceAll(data, []byte(exampleRegistry), []byte(s.address))
			return err
		})
	})
	return err
}
