package addons

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

var _ = Describe("The IAM authenticator", func() {
	var config *anywhere.AWSIamConfig
	configMap := func(name string) *corev1.ConfigMap { return &corev1.ConfigMap{ObjectMeta: system(name)} }
	pods := func() *appsv1.DaemonSet { return &appsv1.DaemonSet{ObjectMeta: system("aws-iam-authenticator")} }
	pass := func() {
		GinkgoHelper()
		Expect(installer.EnsureIAMCA(ctx, Target{Spec: target.Spec, Management: counted, Owner: target.Owner})).To(Succeed())
		Expect(installer.IAM(ctx, target)).To(Succeed())
	}

	BeforeEach(func() {
		config = &anywhere.AWSIamConfig{Spec: anywhere.AWSIamConfigSpec{
			AWSRegion: "eu-west-1", BackendMode: []string{"EKSConfigMap", "CRD"},
			MapRoles: []anywhere.MapRoles{{RoleARN: "arn:aws:iam::1:role/ops", Username: "{{SessionName}}: #1", Groups: []string{"true"}}},
		}}
		target.Spec.Configs = []clusterspec.Object{config}
		admin := target.secret("-kubeconfig")
		admin.Data = map[string][]byte{"value": must(os.ReadFile(env.Kubeconfig))}
		create(admin)
		DeferCleanup(func() error {
			return env.Client.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace(admin.Namespace))
		})
	})

	It("gets one certificate for localhost, which the cluster owns once it exists", func() {
		pass()
		data := get(target.secret("-aws-iam-authenticator-ca")).Data
		leaf := must(tls.X509KeyPair(data["cert.pem"], data["key.pem"])).Leaf
		roots := x509.NewCertPool()
		roots.AddCert(leaf)
		must(leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "localhost"}))
		target.Owner = metav1.OwnerReference{APIVersion: "cluster.x-k8s.io/v1beta2", Kind: "Cluster", Name: "lab", UID: "1"}
		pass()
		Expect(get(target.secret(caSuffix))).To(And(HaveField("Data", data), HaveField("OwnerReferences", ConsistOf(target.Owner))))
		idle(pass)
	})

	It("follows the mappings, and goes when its config does", func() {
		pass()
		Expect(get(pods()).Spec.Template.Spec.Containers[0].Args).To(ContainElements("--backend-mode=EKSConfigMap,CRD", "--partition=aws"))
		Expect(get(configMap("aws-auth")).Data["mapRoles"]).To(MatchYAML(`[{rolearn: "arn:aws:iam::1:role/ops", username: "{{SessionName}}: #1", groups: ["true"]}]`))
		config.Spec.MapRoles, config.Spec.MapUsers = nil, []anywhere.MapUsers{{UserARN: "arn", Username: "ops"}}
		pass()
		Expect(get(configMap("aws-auth")).Data).To(Equal(map[string]string{"mapRoles": "[]\n", "mapUsers": "- userarn: arn\n  username: ops\n"}))
		target.Spec.Configs = nil
		pass()
		Expect([]bool{absent(pods()), absent(configMap("aws-auth")), absent(target.secret(caSuffix)), absent(target.secret(kubeconfigSuffix))}).To(HaveEach(true))
		create(configMap("aws-auth"))
		idle(pass)
	})

	It("keeps a cluster ID in use, and gives users no credential of the administrator's", func() {
		theirs := configMap("aws-iam-authenticator")
		theirs.Data = map[string]string{"config.yaml": "clusterID: in-use\n"}
		create(theirs)
		pass()
		kubeconfig := must(clientcmd.RESTConfigFromKubeConfig(get(target.secret("-aws-iam-kubeconfig")).Data["value"]))
		Expect(kubeconfig.ExecProvider.Args).To(Equal([]string{"token", "-i", "in-use"}))
		Expect(kubeconfig).To(And(HaveField("Host", strings.TrimSuffix(env.Config.Host, "/")), HaveField("CAData", env.Config.CAData), HaveField("KeyData", BeEmpty())))
		idle(pass)
	})
})
