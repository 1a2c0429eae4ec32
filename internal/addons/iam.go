package addons

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/workload"
)

const authenticator = "aws-iam-authenticator"

// serverConfig is the authenticator's config.yaml.
type serverConfig struct {
	ClusterID string `json:"clusterID"`
}

// IAM installs the authenticator and writes a kubeconfig for its users. Once the cluster
// has no AWSIamConfig, it removes what it installed.
func (i *Installer) IAM(ctx context.Context, t Target) error {
	l, err := openLedger(ctx, t.Cluster, "iam")
	if err != nil {
		return fmt.Errorf("reading the state of the IAM authenticator: %w", err)
	}
	config := clusterspec.One[*anywhere.AWSIamConfig](t.Spec)
	if config == nil {
		if err := errors.Join(l.uninstall(ctx), t.deleteSecret(ctx, kubeconfigSuffix), t.deleteSecret(ctx, caSuffix)); err != nil {
			return fmt.Errorf("removing the IAM authenticator: %w", err)
		}
		return nil
	}
	if err := installIAM(ctx, t, l, &config.Spec); err != nil {
		return fmt.Errorf("installing the IAM authenticator: %w", err)
	}
	return nil
}

func installIAM(ctx context.Context, t Target, l *ledger, config *anywhere.AWSIamConfigSpec) error {
	image := t.release().IAMAuthenticatorImage
	if image == "" {
		return errors.New("it has no image; set iamAuthenticatorImage in a VersionCatalog")
	}
	admin, err := workload.Config(ctx, t.Management, client.ObjectKey{Namespace: t.Spec.Namespace(), Name: t.Spec.Cluster.Name})
	if err != nil {
		return err
	}
	id, err := clusterID(ctx, t.Cluster, admin.CAData)
	if err != nil {
		return err
	}
	settings, err := iamConfigMaps(config, id)
	if err != nil {
		return err
	}
	b := typed(append(settings, authenticatorDaemon(config, image)...)...)
	b.takeOver = true
	if err := l.sync(ctx, b); err != nil {
		return err
	}
	return t.writeIAMKubeconfig(ctx, admin, id)
}

// clusterID returns the name for which users sign their tokens. One in use is kept, since their kubeconfigs hold it.
func clusterID(ctx context.Context, cluster client.Client, ca []byte) (string, error) {
	var live corev1.ConfigMap
	if err := cluster.Get(ctx, inSystem(authenticator), &live); client.IgnoreNotFound(err) != nil {
		return "", err
	}
	var config serverConfig
	if err := yaml.Unmarshal([]byte(live.Data["config.yaml"]), &config); err != nil {
		return "", fmt.Errorf("the cluster's ConfigMap %s is damaged; mend or delete it: %w", inSystem(authenticator), err)
	}
	return cmp.Or(config.ClusterID, fmt.Sprintf("%.16x", sha256.Sum256(ca))), nil
}

func iamConfigMaps(config *anywhere.AWSIamConfigSpec, id string) ([]client.Object, error) {
	type mapping struct {
		RoleARN  string   `json:"rolearn,omitempty"`
		UserARN  string   `json:"userarn,omitempty"`
		Username string   `json:"username"`
		Groups   []string `json:"groups,omitempty"`
	}
	roles, users := []mapping{}, []mapping{}
	for _, m := range config.MapRoles {
		roles = append(roles, mapping{RoleARN: m.RoleARN, Username: m.Username, Groups: m.Groups})
	}
	for _, m := range config.MapUsers {
		users = append(users, mapping{UserARN: m.UserARN, Username: m.Username, Groups: m.Groups})
	}
	var failure error
	text := func(value any) string {
		out, err := yaml.Marshal(value)
		failure = errors.Join(failure, err)
		return string(out)
	}
	objects := []client.Object{
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: authenticator}, Data: map[string]string{"config.yaml": text(serverConfig{id})}},
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "aws-auth"}, Data: map[string]string{"mapRoles": text(roles), "mapUsers": text(users)}},
	}
	return objects, failure
}

func authenticatorDaemon(config *anywhere.AWSIamConfigSpec, image string) []client.Object {
	const (
		onHost  = "/var/lib/kubeadm/" + authenticator
		state   = "/var/" + authenticator
		webhook = "/etc/kubernetes/" + authenticator + "/kubeconfig.yaml"
		user    = int64(65532)
	)
	pod := corev1.PodSpec{
		NodeSelector: map[string]string{"node-role.kubernetes.io/control-plane": ""},
		// The host's files have mode 0640, and root's group unless EKS Anywhere gave them to this user.
		SecurityContext: &corev1.PodSecurityContext{RunAsUser: new(user), RunAsGroup: new(user), SupplementalGroups: []int64{0}},
		Volumes: []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: authenticator}},
		}}},
		Containers: []corev1.Container{{
			Name: authenticator, Image: image,
			Args: []string{
				"server", "--config=/etc/" + authenticator + "/config.yaml", "--state-dir=" + state,
				"--backend-mode=" + strings.Join(config.BackendMode, ","), "--partition=" + cmp.Or(config.Partition, "aws"),
				"--generate-kubeconfig=" + webhook, "--kubeconfig-pregenerated=true",
			},
			Env:             []corev1.EnvVar{{Name: "AWS_REGION", Value: config.AWSRegion}},
			VolumeMounts:    []corev1.VolumeMount{{Name: "config", MountPath: "/etc/" + authenticator + "/"}},
			Resources:       corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("10m"), "memory": resource.MustParse("20Mi")}},
			SecurityContext: &corev1.SecurityContext{AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}},
		}},
	}
	mountHost(&pod, corev1.VolumeMount{Name: "cert", MountPath: state + "/cert.pem", ReadOnly: true}, onHost+"/pki/cert.pem", corev1.HostPathFile)
	mountHost(&pod, corev1.VolumeMount{Name: "key", MountPath: state + "/key.pem", ReadOnly: true}, onHost+"/pki/key.pem", corev1.HostPathFile)
	mountHost(&pod, corev1.VolumeMount{Name: "kubeconfig", MountPath: webhook, ReadOnly: true}, onHost+"/kubeconfig.yaml", corev1.HostPathFile)
	mappings := allow("", "configmaps", "get")
	mappings.ResourceNames = []string{"aws-auth"}
	return daemon(authenticator, map[string]string{"k8s-app": authenticator}, pod,
		mappings, allow("", "configmaps", "list", "watch"), allow("", "events", "create", "update", "patch"),
		allow("iamauthenticator.k8s.aws", "iamidentitymappings", "get", "list", "watch"),
		allow("iamauthenticator.k8s.aws", "iamidentitymappings/status", "update", "patch"))
}
