package cloudstack

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/capi/provider/virtual"
)

const annotationSuffix = ".cloudstack.anywhere.eks.amazonaws.com/v1alpha1"

// plain matches what may go into /etc/fstab, and into the YAML that Cluster API writes without quoting.
var plain = regexp.MustCompile(`^[\w/][\w./+-]*$`)

// storage is a machine's data disk, if it has one, and the folders that are moved elsewhere.
type storage struct {
	disk  *diskOffering
	links map[string]string
}

func storageOf(config anywhere.CloudStackMachineConfigSpec) (storage, error) {
	s := storage{links: config.Symlinks}
	d := config.DiskOffering
	if d == nil || d.ID == "" && d.Name == "" {
		return s, nil
	}
	for _, value := range []string{d.MountPath, d.Device, d.Filesystem, d.Label} {
		if !plain.MatchString(value) {
			return s, fmt.Errorf("spec.diskOffering has %q; give mountPath, device, filesystem and label in letters, digits and ._/+-", value)
		}
	}
	s.disk = &diskOffering{
		ID: d.ID, Name: d.Name, CustomSizeInGB: d.CustomSize,
		MountPath: d.MountPath, Device: d.Device, Filesystem: d.Filesystem, Label: d.Label,
	}
	return s, nil
}

// annotations describe the storage on the machine template.
func (s storage) annotations() map[string]string {
	var pairs []string
	for link, target := range s.links {
		pairs = append(pairs, link+":"+target)
	}
	slices.Sort(pairs)
	all := map[string]string{}
	if len(pairs) > 0 {
		all["symlinks"+annotationSuffix] = strings.Join(pairs, ",")
	}
	if s.disk != nil {
		all["mountpath.diskoffering"+annotationSuffix] = s.disk.MountPath
		all["device.diskoffering"+annotationSuffix] = s.disk.Device
		all["filesystem.diskoffering"+annotationSuffix] = s.disk.Filesystem
		all["label.diskoffering"+annotationSuffix] = s.disk.Label
	}
	return all
}

// prepare has a new machine mount the disk and then make the links, which usually lead to it.
func (s storage) prepare(kubeadm *bootstrapv1.KubeadmConfigSpec, role provider.Role) {
	var commands []string
	switch {
	case s.disk == nil:
	case role == provider.Etcd: // etcdadm's configuration has no disk set-up.
		commands = append(commands, s.disk.mountCommand())
	default:
		s.disk.mount(kubeadm)
	}
	for _, link := range slices.Sorted(maps.Keys(s.links)) {
		commands = append(commands, linkCommand(link, s.links[link]))
	}
	virtual.RunFirst(kubeadm, commands...)
}

func (d *diskOffering) mount(kubeadm *bootstrapv1.KubeadmConfigSpec) {
	filesystem := bootstrapv1.Filesystem{Device: d.partition(), Filesystem: d.Filesystem, Label: d.Label, Overwrite: new(false)}
	if strings.HasPrefix(d.Filesystem, "ext") { // Only mke2fs knows these options.
		filesystem.ExtraOpts = []string{"-E", "lazy_itable_init=1,lazy_journal_init=1"}
	}
	kubeadm.DiskSetup = bootstrapv1.DiskSetup{
		Partitions:  []bootstrapv1.Partition{{Device: d.Device, Layout: new(true), Overwrite: new(false), TableType: "gpt"}},
		Filesystems: []bootstrapv1.Filesystem{filesystem},
	}
	kubeadm.Mounts = append(kubeadm.Mounts, bootstrapv1.MountPoints{"LABEL=" + d.Label, d.MountPath})
}

func (d *diskOffering) mountCommand() string {
	return fmt.Sprintf("echo type=83 | sfdisk %s && udevadm settle && mkfs -t %s -L %s %s && mkdir -p %s && echo %s >>/etc/fstab && mount %[5]s",
		quote(d.Device), quote(d.Filesystem), quote(d.Label), quote(d.partition()), quote(d.MountPath),
		quote("LABEL="+d.Label+" "+d.MountPath+" "+d.Filesystem+" defaults 0 2"))
}

// partition returns the name that Linux gives the disk's first partition.
func (d *diskOffering) partition() string {
	switch {
	case strings.HasPrefix(d.Device, "/dev/disk/"):
		return d.Device + "-part1"
	case strings.TrimRight(d.Device, "0123456789") != d.Device:
		return d.Device + "p1"
	}
	return d.Device + "1"
}

// linkCommand sets aside whatever is in the link's place. It does nothing if a link is there.
func linkCommand(link, target string) string {
	return fmt.Sprintf(`test -L %[1]s || { mkdir -p %[2]s %[3]s && { test ! -e %[1]s || mv %[1]s "$(mktemp -d %[1]s-XXXXXX)"; } && ln -s %[2]s %[1]s; }`,
		quote(link), quote(target), quote(path.Dir(link)))
}

// quote makes text one word of a shell command. cloud-init first reads the command as a
// Jinja template, so the quotes also close and reopen after each brace.
func quote(text string) string {
	return "'" + strings.NewReplacer(`'`, `'\''`, `{`, `{''`).Replace(text) + "'"
}
