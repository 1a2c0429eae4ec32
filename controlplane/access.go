package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const loopback = "127.0.0.1"

// The files, relative to the private folder.
const (
	certFile       = "serving.crt"
	keyFile        = "serving.key"
	signingKeyFile = "service-accounts.key"
	tokenFile      = "tokens.csv"
	portFile       = "port"
	kubeconfigFile = "../kubeconfig"
)

type access struct {
	port   int
	config *rest.Config
}

// prepareAccess keeps the credentials and the port of the last run, so that a
// kubeconfig which a client has already loaded works after a restart.
func prepareAccess() (access, error) {
	ca, err := loadOrCreate(certFile, newServingCert)
	if err != nil {
		return access{}, err
	}
	if _, err := loadOrCreate(signingKeyFile, keyutil.MakeEllipticPrivateKeyPEM); err != nil {
		return access{}, err
	}
	tokens, err := loadOrCreate(tokenFile, func() ([]byte, error) {
		return []byte(rand.Text() + ",admin,admin,system:masters\n"), nil
	})
	if err != nil {
		return access{}, err
	}
	token, _, _ := strings.Cut(string(tokens), ",")
	port, err := choosePort()
	if err != nil {
		return access{}, err
	}

	const name = "metalsync"
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: fmt.Sprintf("https://%s:%d", loopback, port), CertificateAuthorityData: ca}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	if err != nil {
		return access{}, err
	}
	if err := renameio.WriteFile(kubeconfigFile, kubeconfig, 0o600); err != nil {
		return access{}, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	return access{port: port, config: config}, err
}

func loadOrCreate(name string, create func() ([]byte, error)) ([]byte, error) {
	data, err := os.ReadFile(name)
	if !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if data, err = create(); err != nil {
		return nil, err
	}
	return data, renameio.WriteFile(name, data, 0o600)
}

func newServingCert() ([]byte, error) {
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKeyWithOptions(cert.SelfSignedCertKeyOptions{
		Host: loopback, MaxAge: 20 * 365 * 24 * time.Hour,
	})
	if err != nil {
		return nil, err
	}
	return certPEM, renameio.WriteFile(keyFile, keyPEM, 0o600)
}

// choosePort returns the last run's port if it is free, and any free port otherwise.
func choosePort() (int, error) {
	last, _ := os.ReadFile(portFile)
	var config net.ListenConfig
	listener, err := config.Listen(context.Background(), "tcp", net.JoinHostPort(loopback, string(last)))
	if err != nil {
		if listener, err = config.Listen(context.Background(), "tcp", net.JoinHostPort(loopback, "0")); err != nil {
			return 0, err
		}
	}
	port := listener.Addr().(*net.TCPAddr).Port
	return port, errors.Join(listener.Close(), renameio.WriteFile(portFile, []byte(strconv.Itoa(port)), 0o600))
}
