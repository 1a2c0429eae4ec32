package provisionserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	uidLabel = "osp-provisionserver/uid"
	// serverAnnotation names the server, which may be too long for a label.
	serverAnnotation = "metalsync.io/provision-server"
	// templateAnnotation tells a pod of the present spec from one of an earlier spec.
	templateAnnotation = "metalsync.io/template"

	nonRootUser = 65532
)

func accessName(s *server) string     { return "provisionserver-" + s.Name }
func accountName(s *server) string    { return cmp.Or(s.Spec.ServiceAccount, accessName(s)) }
func reportName(s *server) string     { return s.Name + "-provisionserver-report" }
func deploymentName(s *server) string { return s.Name + "-openstackprovisionserver" }

// mark ties an object to its server.
func mark(s *server, obj metav1.Object) {
	marks := labels.Set{uidLabel: string(s.UID), "osp-provisionserver/namespace": s.Namespace}
	for key, value := range map[string]string{"osp-provisionserver/name": s.Name, "service": s.Name + "-deployment"} {
		if len(validation.IsValidLabelValue(value)) == 0 {
			marks[key] = value
		}
	}
	obj.SetLabels(labels.Merge(obj.GetLabels(), marks))
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{serverAnnotation: s.Name}))
}

// podRules let the pod write its own report, and on OpenShift use the host's network.
func podRules(s *server) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{reportName(s)}, Verbs: []string{"get", "update"}},
		{APIGroups: []string{"security.openshift.io"}, Resources: []string{"securitycontextconstraints"},
			ResourceNames: []string{"hostnetwork"}, Verbs: []string{"use"}},
	}
}

func bindRole(s *server, binding *rbacv1.RoleBinding) {
	binding.RoleRef = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: accessName(s)}
	binding.Subjects = []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: s.Namespace, Name: accountName(s)}}
}

// deploy makes a Deployment run the template, leaving alone what the API server filled in.
func deploy(s *server, d *appsv1.Deployment, template corev1.PodTemplateSpec) {
	// A selector cannot change, so one that an earlier operator chose is kept.
	d.Spec.Selector = cmp.Or(d.Spec.Selector, &metav1.LabelSelector{MatchLabels: labels.Set{uidLabel: string(s.UID)}})
	template.Labels = labels.Merge(template.Labels, d.Spec.Selector.MatchLabels)
	d.Spec.Replicas = new(int32(1))
	// Two pods could not share the port on one node.
	d.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	if !equality.Semantic.DeepDerivative(template, d.Spec.Template) {
		d.Spec.Template = template
	}
}

// podSettings is what a pod needs that the server's spec does not settle.
type podSettings struct {
	image, nic   string
	port         int32
	assignedUser bool
}

func podTemplate(s *server, settings podSettings) (corev1.PodTemplateSpec, error) {
	spec := s.EffectiveSpec()
	const volume = "image-data"
	extractor := corev1.Container{
		Name:                     "init",
		Image:                    spec.OSContainerImageURL,
		Env:                      []corev1.EnvVar{{Name: "DEST_DIR", Value: literal(spec.OSImageDir)}},
		VolumeMounts:             []corev1.VolumeMount{{Name: volume, MountPath: spec.OSImageDir}},
		SecurityContext:          restricted(),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
	web := webContainer(s, settings)
	web.VolumeMounts = []corev1.VolumeMount{{Name: volume, MountPath: spec.OSImageDir, ReadOnly: true}}
	template := corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		ServiceAccountName: accountName(s),
		HostNetwork:        true,
		NodeSelector:       spec.NodeSelector,
		InitContainers:     []corev1.Container{extractor},
		Containers:         []corev1.Container{web},
		Volumes:            []corev1.Volume{{Name: volume, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
		SecurityContext:    &corev1.PodSecurityContext{RunAsNonRoot: new(true)},
	}}
	// OpenShift's hostnetwork constraint allows neither of these.
	if !settings.assignedUser {
		template.Spec.SecurityContext.RunAsUser = new(int64(nonRootUser))
		template.Spec.SecurityContext.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	}
	mark(s, &template)
	text, err := json.Marshal(template)
	template.Annotations[templateAnnotation] = digest(string(text))
	return template, err
}

func webContainer(s *server, settings podSettings) corev1.Container {
	spec := s.EffectiveSpec()
	probe := func(period, failures int32) *corev1.Probe {
		return &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/", Port: intstr.FromInt32(settings.port)}},
			PeriodSeconds: period, TimeoutSeconds: 5, SuccessThreshold: 1, FailureThreshold: failures,
		}
	}
	security := restricted()
	security.ReadOnlyRootFilesystem = new(true)
	return corev1.Container{
		Name:  "osp-httpd",
		Image: settings.image,
		Args: []string{"serve-image",
			"--dir=" + literal(spec.OSImageDir), "--image=" + literal(spec.OSImage),
			"--address=", fmt.Sprint("--port=", settings.port), "--interface=" + literal(settings.nic),
			"--namespace=" + s.Namespace, "--report=" + reportName(s), "--pod-uid=$(POD_UID)"},
		Env: []corev1.EnvVar{{Name: "POD_UID", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.uid"}}}},
		// Declaring the host port keeps the scheduler off nodes where another pod has it.
		Ports:                    []corev1.ContainerPort{{Name: "http", ContainerPort: settings.port, HostPort: settings.port}},
		Resources:                spec.Resources,
		StartupProbe:             probe(5, 240), // The image is hashed first.
		ReadinessProbe:           probe(5, 3),
		LivenessProbe:            probe(10, 6),
		SecurityContext:          security,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
}

func restricted() *corev1.SecurityContext {
	return &corev1.SecurityContext{AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}}
}

// literal stops the kubelet from expanding $(NAME) in a user's text.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }
