package addons

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

const (
	caSuffix         = "-aws-iam-authenticator-ca"
	kubeconfigSuffix = "-aws-iam-kubeconfig"
)

// EnsureIAMCA makes, once, the certificate with which the authenticator answers the API server.
// Control plane machines need it to boot, so it does not use Target.Cluster.
func (i *Installer) EnsureIAMCA(ctx context.Context, t Target) error {
	if clusterspec.One[*anywhere.AWSIamConfig](t.Spec) == nil {
		return nil
	}
	return t.writeSecret(ctx, caSuffix, func(secret *corev1.Secret) (err error) {
		if secret.UID == "" {
			secret.Data, err = newIAMCertificate()
		}
		return err
	})
}

func newIAMCertificate() (map[string][]byte, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	// It is written to machines when they are installed, so it must outlast them.
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: authenticator},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(100, 0, 0),
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
		KeyUsage:    x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return map[string][]byte{"cert.pem": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), "key.pem": keyPEM}, err
}

// writeIAMKubeconfig takes only the address and the CA from the administrator's kubeconfig.
func (t Target) writeIAMKubeconfig(ctx context.Context, admin *rest.Config, id string) error {
	cluster, user := t.Spec.Cluster.Name, t.Spec.Cluster.Name+"-aws"
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: user,
		Contexts:       map[string]*clientcmdapi.Context{user: {Cluster: cluster, AuthInfo: user}},
		Clusters:       map[string]*clientcmdapi.Cluster{cluster: {Server: admin.Host, CertificateAuthorityData: admin.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{user: {Exec: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1beta1", Command: authenticator, Args: []string{"token", "-i", id},
		}}},
	})
	if err != nil {
		return err
	}
	return t.writeSecret(ctx, kubeconfigSuffix, func(secret *corev1.Secret) error {
		secret.Data = map[string][]byte{"value": kubeconfig}
		return nil
	})
}

func (t Target) secret(suffix string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: t.Spec.Namespace(), Name: t.Spec.Cluster.Name + suffix}}
}

func (t Target) writeSecret(ctx context.Context, suffix string, fill func(*corev1.Secret) error) error {
	secret := t.secret(suffix)
	_, err := controllerutil.CreateOrUpdate(ctx, t.Management, secret, func() error {
		metav1.SetMetaDataLabel(&secret.ObjectMeta, clusterv1.ClusterNameLabel, t.Spec.Cluster.Name)
		owned := slices.ContainsFunc(secret.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == t.Owner.UID })
		if t.Owner.UID != "" && !owned {
			secret.OwnerReferences = append(secret.OwnerReferences, t.Owner)
		}
		return fill(secret)
	})
	if err != nil {
		return fmt.Errorf("writing Secret %s: %w", client.ObjectKeyFromObject(secret), err)
	}
	return nil
}

func (t Target) deleteSecret(ctx context.Context, suffix string) error {
	secret := t.secret(suffix)
	err := t.Management.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	if err == nil {
		err = t.Management.Delete(ctx, secret, client.Preconditions{UID: &secret.UID})
	}
	return client.IgnoreNotFound(err)
}
