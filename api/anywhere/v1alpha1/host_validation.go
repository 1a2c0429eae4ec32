package v1alpha1

import "github.com/metalsync/metalsync/api/internal/faults"

func badUsers(f *faults.List, users []UserConfiguration, needsKey bool) {
	f.If(needsKey && len(users) == 0, "spec.users", "is empty; give a user with a public SSH key")
	for i, user := range users {
		f.User(faults.Item("spec.users", i), user.Name, user.SSHAuthorizedKeys, needsKey && i == 0)
	}
}

func badOSFamily(f *faults.List, family OSFamily, allowed ...OSFamily) {
	var names []string
	for _, name := range allowed {
		names = append(names, string(name))
	}
	f.OneOf("spec.osFamily", family, names...)
}

func badHostOS(f *faults.List, host *HostOSConfiguration, family OSFamily) {
	const path = "spec.hostOSConfiguration"
	if host == nil {
		return
	}
	if ntp := host.NTPConfiguration; ntp != nil {
		f.TimeServers(path+".ntpConfiguration.servers", ntp.Servers)
	}
	const elsewhere = "is only for osFamily bottlerocket; remove it"
	f.If(len(host.CertBundles) > 0 && family != Bottlerocket, path+".certBundles", elsewhere)
	for i, bundle := range host.CertBundles {
		at := faults.Item(path+".certBundles", i)
		f.Need(at+".name", bundle.Name, "name the bundle")
		f.Certificates(at+".data", bundle.Data)
	}
	if settings := host.BottlerocketConfiguration; settings != nil {
		f.If(family != Bottlerocket, path+".bottlerocketConfiguration", elsewhere)
		badBottlerocketSettings(f, path+".bottlerocketConfiguration", settings)
	}
}

func badBottlerocketSettings(f *faults.List, path string, settings *BottlerocketConfiguration) {
	if kubernetes := settings.Kubernetes; kubernetes != nil {
		at := path + ".kubernetes"
		for i, name := range kubernetes.AllowedUnsafeSysctls {
			f.Need(faults.Item(at+".allowedUnsafeSysctls", i), name, "give a sysctl's name")
		}
		for i, address := range kubernetes.ClusterDNSIPs {
			f.IP(faults.Item(at+".clusterDNSIPs", i), address)
		}
		f.Want(kubernetes.MaxPods >= 0, at+".maxPods", kubernetes.MaxPods, "give a positive number, or leave it out")
	}
	const unnamed = "has an entry with no name; name it, or remove it"
	if kernel := settings.Kernel; kernel != nil {
		_, found := kernel.SysctlSettings[""]
		f.If(found, path+".kernel.sysctlSettings", unnamed)
	}
	if boot := settings.Boot; boot != nil {
		_, found := boot.BootKernelParameters[""]
		f.If(found, path+".boot.bootKernelParameters", unnamed)
	}
}
