package imageserver

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
)

// Server serves one image and its checksum file, and nothing else from the disk.
type Server struct {
	listener net.Listener
	http     *http.Server
	image    atomic.Pointer[Image]
}

// Listen starts a server on a TCP address. It answers 503 until it is given an image.
func Listen(address string) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s := &Server{listener: listener}
	// There is no write timeout: a download may rightly take an hour.
	s.http = &http.Server{Handler: http.HandlerFunc(s.handle), ReadHeaderTimeout: 30 * time.Second, IdleTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }() // It retries what can be retried, and ends with Close.
	return s, nil
}

// Address returns the address that the server listens on.
func (s *Server) Address() string { return s.listener.Addr().String() }

// Offer sets the image to serve, or with nil withdraws it.
func (s *Server) Offer(image *Image) { s.image.Store(image) }

// Close frees the port and ends all downloads.
func (s *Server) Close() {
	_ = s.http.Close()
	_ = s.listener.Close() // Serve may not have taken it over yet.
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "only GET and HEAD are served", http.StatusMethodNotAllowed)
		return
	}
	image := s.image.Load()
	if image == nil || !image.Intact() {
		// Ironic's agent retries a 5xx answer, and gives up on a 4xx.
		http.Error(w, "no verified image is ready", http.StatusServiceUnavailable)
		return
	}
	name := filepath.Base(image.Path)
	switch r.URL.Path {
	case "/":
		fmt.Fprintln(w, "ok")
	case "/" + ChecksumName(name):
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		http.ServeContent(w, r, "", image.Modified, strings.NewReader(image.SHA256+"  "+name+"\n"))
	case "/" + name:
		file, err := os.Open(image.Path)
		if err != nil {
			http.Error(w, "the image cannot be read", http.StatusServiceUnavailable)
			return
		}
		defer file.Close()
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeContent(w, r, "", image.Modified, file)
	default:
		http.NotFound(w, r)
	}
}
