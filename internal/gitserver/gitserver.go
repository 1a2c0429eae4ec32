// Package gitserver serves bare repositories over Git's smart HTTP protocol.
package gitserver

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
)

// maxRequest bounds the body of one request, and so the size of a push.
const maxRequest = 1 << 30

// Handler serves the bare repositories under root through git http-backend.
// It authenticates nobody and lets everybody push, so listen on loopback only.
func Handler(root string) (http.Handler, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, fmt.Errorf("serving a repository needs the git program; install Git: %w", err)
	}
	if root, err = filepath.Abs(root); err != nil {
		return nil, err
	}
	if _, err := os.ReadDir(root); err != nil {
		return nil, fmt.Errorf("serving repositories: %w", err)
	}
	backend := &cgi.Handler{
		Path: git,
		Dir:  root,
		// A detached git gc would outlive the server and race with whoever removes root.
		Args: []string{"-c", "http.receivepack=true", "-c", "gc.autoDetach=false", "http-backend"},
		Env: []string{
			"GIT_PROJECT_ROOT=" + root,
			"GIT_HTTP_EXPORT_ALL=1",
			"GIT_CONFIG_NOSYSTEM=1",
			"GIT_CONFIG_GLOBAL=" + os.DevNull,
		},
		// The client is told of its own failures through the protocol.
		Stderr: io.Discard,
		Logger: log.New(io.Discard, "", 0),
	}
	return withContentLength(backend), nil
}

// withContentLength spools a chunked body to disk: Git sends large pushes that
// way, and net/http/cgi refuses a request of unknown length.
func withContentLength(next http.Handler) http.Handler {
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength >= 0 {
			next.ServeHTTP(w, r)
			return
		}
		spool, err := os.CreateTemp("", "metalsync-push-")
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		defer os.Remove(spool.Name())
		defer spool.Close()
		size, err := io.Copy(spool, r.Body)
		if err != nil {
			status := http.StatusInternalServerError
			if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
				status = http.StatusRequestEntityTooLarge
			}
			http.Error(w, err.Error(), status)
			return
		}
		r = r.Clone(r.Context())
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(io.NewSectionReader(spool, 0, size)), size, nil
		next.ServeHTTP(w, r)
	}), maxRequest)
}
