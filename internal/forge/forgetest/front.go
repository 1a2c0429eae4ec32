package forgetest

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// Front serves a forge on loopback, counts its requests, and can answer in its place.
type Front struct {
	*httptest.Server
	// Requests counts all requests, and Writes those other than GET.
	Requests, Writes atomic.Int64

	instead atomic.Pointer[http.HandlerFunc]
}

// Serve serves forge until the test ends.
func Serve(t interface{ Cleanup(func()) }, forge http.Handler) *Front {
	f := &Front{}
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f.Requests.Add(1); r.Method != http.MethodGet {
			f.Writes.Add(1)
		}
		if instead := f.instead.Load(); instead != nil && *instead != nil {
			(*instead)(w, r)
			return
		}
		forge.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		f.CloseClientConnections()
		f.Close()
	})
	return f
}

// Intercept gives all requests to handler, or to the forge again if that is nil.
func (f *Front) Intercept(handler http.HandlerFunc) { f.instead.Store(&handler) }
