package cloudstack

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	vt "github.com/metalsync/metalsync/internal/capi/provider/virtual/virtualtest"
)

func TestCluster(t *testing.T) {
	g := NewWithT(t)
	cluster := vt.Cluster(t, Provider{}, vt.Load(t, vt.Full))
	g.Expect(vt.YAML(t, cluster.Infrastructure.Spec, "failureDomains")).To(MatchYAML(`
- {name: east, domain: ROOT/lab, account: ops, zone: {name: zone-1, network: {name: nodes}}, acsEndpoint: {namespace: eksa-system, name: global}}
- {name: west, domain: ROOT, zone: {id: "2", network: {id: "20", name: ""}}, acsEndpoint: {namespace: eksa-system, name: west}}`))
	g.Expect(cluster.NoProxy).To(Equal([]string{"cloud.example"}))
}

func TestEndpoint(t *testing.T) {
	for host, want := range map[string]string{
		"192.0.2.10":         "{host: 192.0.2.10, port: 6443}",
		"api.example:443":    "{host: api.example, port: 443}",
		"[2001:db8::1]:8443": `{host: "2001:db8::1", port: 8443}`,
	} {
		t.Run(host, func(t *testing.T) {
			cluster := vt.Cluster(t, Provider{}, vt.Load(t, vt.Full, "192.0.2.10:8443", host))
			NewWithT(t).Expect(vt.YAML(t, cluster.Infrastructure.Spec, "controlPlaneEndpoint")).To(MatchYAML(want))
		})
	}
}

func TestMachines(t *testing.T) {
	for pool, c := range map[string]struct{ spec, annotations string }{
		"control-plane": {`{offering: {name: small}, template: {name: rhel-1-34}, affinity: anti, sshKey: ""}`, "null"},
		"apps": {`{offering: {id: "8"}, template: {id: "7"}, affinityGroupIDs: ["9"], details: {nested: "true"}, sshKey: "",
diskOffering: {name: custom, customSizeInGB: 100, mountPath: /data, device: /dev/vdb, filesystem: ext4, label: data}}`, `
mountpath.diskoffering.cloudstack.anywhere.eks.amazonaws.com/v1alpha1: /data
device.diskoffering.cloudstack.anywhere.eks.amazonaws.com/v1alpha1: /dev/vdb
filesystem.diskoffering.cloudstack.anywhere.eks.amazonaws.com/v1alpha1: ext4
label.diskoffering.cloudstack.anywhere.eks.amazonaws.com/v1alpha1: data
symlinks.cloudstack.anywhere.eks.amazonaws.com/v1alpha1: /var/lib/containerd:/data/containerd,/var/log/pods:/data/pods`},
	} {
		t.Run(pool, func(t *testing.T) {
			g := NewWithT(t)
			template := vt.Machines(t, Provider{}, vt.Load(t, vt.Full), pool).Template
			g.Expect(vt.YAML(t, template, "spec.template.spec")).To(MatchYAML(c.spec))
			g.Expect(vt.YAML(t, template, "metadata.annotations")).To(MatchYAML(c.annotations))
		})
	}
}

func TestFilesystem(t *testing.T) {
	for disk, want := range map[string]string{
		"device: /dev/vdb, filesystem: ext4":              `device: /dev/vdb1, filesystem: ext4, extraOpts: [-E, "lazy_itable_init=1,lazy_journal_init=1"]`,
		"device: /dev/nvme1n1, filesystem: xfs":           "device: /dev/nvme1n1p1, filesystem: xfs",
		"device: /dev/disk/by-id/data-2, filesystem: xfs": "device: /dev/disk/by-id/data-2-part1, filesystem: xfs",
	} {
		t.Run(disk, func(t *testing.T) {
			g := NewWithT(t)
			kubeadm := vt.Adjusted(vt.Machines(t, Provider{}, vt.Load(t, vt.Full, "device: /dev/vdb, filesystem: ext4", disk), "apps"))
			g.Expect(vt.YAML(t, kubeadm, "diskSetup.filesystems")).To(MatchYAML("[{label: data, overwrite: false, " + want + "}]"))
			g.Expect(vt.YAML(t, kubeadm, "mounts")).To(MatchYAML("[[LABEL=data, /data]]"))
		})
	}
}

func TestEtcdMountsItsDiskBeforeLinkingToIt(t *testing.T) {
	g := NewWithT(t)
	kubeadm := vt.Adjusted(vt.Machines(t, Provider{}, vt.Load(t, vt.Full, "MachineConfig, name: small", "MachineConfig, name: large"), "etcd"))
	g.Expect(kubeadm.Mounts).To(BeEmpty())
	g.Expect(kubeadm.PreKubeadmCommands[len(kubeadm.PreKubeadmCommands)-3:]).To(HaveExactElements(
		"echo type=83 | sfdisk '/dev/vdb' && udevadm settle && mkfs -t 'ext4' -L 'data' '/dev/vdb1' && mkdir -p '/data' && "+
			"echo 'LABEL=data /data ext4 defaults 0 2' >>/etc/fstab && mount '/data'",
		HavePrefix("test -L '/var/lib/containerd'"), HavePrefix("test -L '/var/log/pods'")))
}

func TestLinkCommandInAShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh to run the command")
	}
	for name, c := range map[string]struct {
		folder string
		kept   int
	}{
		"nothing there":    {"logs", 0},
		"a folder is kept": {"logs", 1},
		"text stays text":  {`it's $(echo a) "b"; {{ c }}`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			g, root := NewWithT(t), t.TempDir()
			link, target := filepath.Join(root, "var", c.folder), filepath.Join(root, "data", c.folder)
			if c.kept > 0 {
				g.Expect(os.MkdirAll(filepath.Join(link, "old"), 0o755)).To(Succeed())
			}
			command := linkCommand(link, target)
			g.Expect(command).NotTo(ContainSubstring("{{"))
			for range 2 {
				g.Expect(exec.CommandContext(t.Context(), "sh", "-c", command).CombinedOutput()).To(BeEmpty())
			}
			g.Expect(os.Readlink(link)).To(Equal(target))
			g.Expect(os.ReadDir(target)).To(BeEmpty())
			g.Expect(filepath.Glob(filepath.Join(root, "var", "*", "*", "old"))).To(HaveLen(c.kept))
		})
	}
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct{ old, edited, want string }{
		"no datacenter":              {"DatacenterConfig, name: site", "DatacenterConfig, name: gone", `CloudStackDatacenterConfig "gone" is not in namespace team`},
		"no machine config":          {"MachineConfig, name: large", "MachineConfig, name: gone", `CloudStackMachineConfig "gone" is not in namespace team`},
		"no endpoint":                {"endpoint: {host", "other: {host", "set spec.controlPlaneConfiguration.endpoint.host"},
		"no zone":                    {"availabilityZones:", "other:", "has no zone"},
		"a capital in a zone's name": {"name: east", "name: East", `refuses the zone name "East"`},
		"a port out of range":        {"192.0.2.10:8443", "192.0.2.10:70000", `the port "70000"`},
		"YAML in a label":            {"label: data", `label: "a\nb: c"`, "spec.diskOffering has"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(vt.Refusal(Provider{}, vt.Load(t, vt.Full, c.old, c.edited))).To(MatchError(ContainSubstring(c.want)))
		})
	}
}
