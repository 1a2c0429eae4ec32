package workload

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/internal/testenv"
)

func TestRefusesWhatIsNotSelfContained(t *testing.T) {
	with := func(cluster, user string) string {
		return `{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
 clusters: [{name: c, cluster: {server: "https://cluster.invalid", ` + cluster + `}}], users: [{name: u, user: {` + user + `}}]}`
	}
	for name, c := range map[string]struct{ kubeconfig, message string }{
		"exec plugin":      {with("", "exec: {command: absent}"), "exec plugin"},
		"auth provider":    {with("", "auth-provider: {name: oidc}"), "auth provider"},
		"token file":       {with("", "tokenFile: absent"), "local file"},
		"certificate file": {with("", "client-certificate: absent"), "local file"},
		"key file":         {with("", "client-key: absent"), "local file"},
		"CA file":          {with("certificate-authority: absent", "token: hunter2"), "certificate-authority-data"},
		"empty":            {"", "is empty"},
		"not YAML":         {"users: hunter2: [", "not a kubeconfig"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := parse(client.ObjectKey{Namespace: "ns", Name: "lab"}, []byte(c.kubeconfig))
			NewWithT(t).Expect(err).To(MatchError(And(
				ContainSubstring("Secret ns/lab-kubeconfig"), ContainSubstring(c.message), Not(ContainSubstring("hunter2")))))
		})
	}
}

func TestKeepsAClientUntilItsKubeconfigChanges(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	env, err := testenv.Start(testenv.Options{NoCRDs: true})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(env.Stop()).To(Succeed()) })
	var clients Clients
	lab := client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "lab"}
	_, err = clients.For(ctx, env.Client, lab)
	g.Expect(err).To(MatchError(apierrors.IsNotFound, "IsNotFound"))

	kubeconfig, err := os.ReadFile(env.Kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: lab.Namespace, Name: "lab-kubeconfig"}, Data: map[string][]byte{"value": kubeconfig}}
	g.Expect(env.Client.Create(ctx, secret)).To(Succeed())
	first, err := clients.For(ctx, env.Client, lab)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(first.Get(ctx, client.ObjectKeyFromObject(secret), secret)).To(Succeed())

	secret.Labels = map[string]string{"touched": "yes"}
	g.Expect(env.Client.Update(ctx, secret)).To(Succeed())
	g.Expect(clients.For(ctx, env.Client, lab)).To(BeIdenticalTo(first))
	secret.Data["value"] = append(kubeconfig, "\n# renewed\n"...)
	g.Expect(env.Client.Update(ctx, secret)).To(Succeed())
	g.Expect(clients.For(ctx, env.Client, lab)).NotTo(BeIdenticalTo(first))
}
