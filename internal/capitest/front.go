package capitest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"io"
	stdlog "log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// FreeEndpoint returns a random loopback address on which nothing listens at port 6443.
func FreeEndpoint(ctx context.Context) (string, error) {
	var random [3]byte
	_, _ = rand.Read(random[:])
	address := netip.AddrFrom4([4]byte{127, 1 + random[0]%254, random[1], 1 + random[2]%254})
	listener, err := listen(ctx, netip.AddrPortFrom(address, 6443).String())
	if err != nil {
		return "", fmt.Errorf("a simulated cluster needs port 6443 somewhere in 127.0.0.0/8: %w", err)
	}
	return address.String(), listener.Close()
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	return (&net.ListenConfig{}).Listen(ctx, "tcp", address)
}

// serverTLS has a certificate from the authority in a Secret, and demands one of each client.
func serverTLS(ctx context.Context, c client.Reader, namespace, secretName, commonName string, address netip.Addr) (*tls.Config, error) {
	var secret corev1.Secret
	if err := c.Get(ctx, types.NamespacedName{Namespace: namespace, Name: secretName}, &secret); err != nil {
		return nil, err
	}
	ca, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject: pkix.Name{CommonName: commonName}, IPAddresses: []net.IP{address.AsSlice()},
		NotBefore: ca.Leaf.NotBefore, NotAfter: time.Now().AddDate(1, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, ca.Leaf, key.Public(), ca.PrivateKey)
	clients := x509.NewCertPool()
	clients.AddCert(ca.Leaf)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
		ClientAuth:   tls.RequireAndVerifyClientCert, ClientCAs: clients,
	}, err
}

// serve opens the endpoint. Whoever has a certificate from the cluster's authority is an administrator.
func (w *workload) serve(ctx context.Context, config *tls.Config) error {
	backend, err := url.Parse(w.env.Config.Host)
	if err != nil {
		return err
	}
	// Clients that hang up are no news.
	quiet := stdlog.New(io.Discard, "", 0)
	proxy := httputil.NewSingleHostReverseProxy(backend)
	proxy.ErrorLog = quiet
	if proxy.Transport, err = rest.TransportFor(w.env.Config); err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/", proxy)
	mux.HandleFunc("/api/v1/namespaces/kube-system/pods/{pod}/portforward", w.forwardPort)
	listener, err := listen(ctx, w.endpoint.String())
	if err != nil {
		return err
	}
	w.front = &http.Server{Handler: mux, TLSConfig: config, ErrorLog: quiet}
	go func() { _ = w.front.ServeTLS(listener, "", "") }() // It returns when the server is closed.
	return nil
}

// forwardPort leads to etcd or the API server, as the kubelet does for their pods.
// It speaks only SPDY, to which clients fall back from WebSockets.
func (w *workload) forwardPort(rw http.ResponseWriter, req *http.Request) {
	var pod corev1.Pod
	err := w.client.Get(req.Context(), types.NamespacedName{Namespace: metav1.NamespaceSystem, Name: req.PathValue("pod")}, &pod)
	target := map[string]string{"etcd": w.etcd.address, "kube-apiserver": w.endpoint.String()}[pod.Labels["component"]]
	if err != nil || target == "" {
		http.NotFound(rw, req)
		return
	}
	if _, err := httpstream.Handshake(req, rw, []string{"portforward.k8s.io"}); err != nil {
		return
	}
	conn := spdy.NewResponseUpgrader().UpgradeResponse(rw, req, func(stream httpstream.Stream, replied <-chan struct{}) error {
		if stream.Headers().Get(corev1.StreamType) == corev1.StreamTypeData {
			go func() {
				<-replied
				relay(req.Context(), stream, target)
			}()
		}
		return nil
	})
	if conn != nil {
		defer conn.Close()
		<-conn.CloseChan()
	}
}

func relay(ctx context.Context, stream io.ReadWriteCloser, target string) {
	defer stream.Close()
	conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(conn, stream)
		_ = conn.Close()
	}()
	_, _ = io.Copy(stream, conn)
}
