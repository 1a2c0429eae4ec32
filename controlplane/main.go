// Command metalsync-controlplane is a Kubernetes control plane in one program:
// the real etcd and kube-apiserver, and the garbage and namespace collectors.
//
// Called through a link named etcd or kube-apiserver it is that program, which
// is how envtest runs it.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"go.etcd.io/etcd/server/v3/etcdmain"
	"k8s.io/component-base/cli"
	apiserver "k8s.io/kubernetes/cmd/kube-apiserver/app"
)

const usage = `Usage:
  metalsync-controlplane serve DIR                      run everything, with data in DIR, until standard input closes
  metalsync-controlplane collectors --kubeconfig FILE   run only the garbage and namespace collectors
  metalsync-controlplane etcd [FLAGS]
  metalsync-controlplane kube-apiserver [FLAGS]`

func main() {
	if name := filepath.Base(os.Args[0]); name != "etcd" && name != "kube-apiserver" && len(os.Args) > 1 {
		os.Args = os.Args[1:]
	}
	var err error
	switch name, args := filepath.Base(os.Args[0]), os.Args[1:]; {
	case name == "etcd":
		etcdmain.Main(os.Args)
	case name == "kube-apiserver":
		os.Exit(cli.Run(apiserver.NewAPIServerCommand()))
	case name == "serve" && len(args) == 1:
		err = serve(args[0])
	case name == "collectors" && len(args) == 2 && args[0] == "--kubeconfig":
		err = collectorsCommand(args[1])
	default:
		fmt.Fprintln(os.Stderr, usage)
		os.Exit(1)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}
