package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/metalsync/metalsync/gitsync"
	"github.com/metalsync/metalsync/internal/bootstrap"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/workdir"
	"github.com/metalsync/metalsync/render"
)

type bootstrapFlags struct {
	cluster                             kubeFlags
	opts                                bootstrap.Options
	file, key, knownHosts, ca, username string
}

func newBootstrapCommand() *cobra.Command {
	var f bootstrapFlags
	cmd := &cobra.Command{
		Use:   "bootstrap -f CLUSTER_FILE",
		Short: "Commit a cluster file, install metalsync and start syncing",
		Long: `Start from an EKS Anywhere cluster file whose Cluster has a gitOpsRef. The file is checked, and
committed to the repository that it names unless the Cluster is there already. Then metalsync
is installed, and the GitSync created. It is safe to run again.

The Git credentials are an SSH key, or a token in $METALSYNC_GIT_TOKEN or $EKSA_GITHUB_TOKEN, or
else the cluster's flux-system Secret. A key's passphrase is read from $EKSA_GIT_SSH_KEY_PASSPHRASE.`,
		Example: `  metalsync bootstrap -f mgmt.yaml --private-key-file deploy-key --known-hosts-file known_hosts
  METALSYNC_GIT_TOKEN=... metalsync bootstrap -f mgmt.yaml --crds-only`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.cluster.bind(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&f.file, "filename", "f", "", "the cluster `file`")
	flags.StringVar(&f.key, "private-key-file", os.Getenv("EKSA_GIT_PRIVATE_KEY"), "SSH private key (default: $EKSA_GIT_PRIVATE_KEY)")
	flags.StringVar(&f.knownHosts, "known-hosts-file", os.Getenv("EKSA_GIT_KNOWN_HOSTS"), "the Git server's SSH host keys (default: $EKSA_GIT_KNOWN_HOSTS)")
	flags.StringVar(&f.ca, "ca-file", "", "certificates to trust for HTTPS")
	flags.StringVar(&f.username, "username", "git", "user name that goes with a token")
	flags.BoolVar(&f.opts.Install.CRDsOnly, "crds-only", false, "install only the CRDs, for a controller that runs outside the cluster")
	flags.StringVar(&f.opts.Install.Image, "image", "metalsync:"+version, "container image whose entry point is metalsync")
	_ = cmd.MarkFlagRequired("filename")
	return cmd
}

func (f *bootstrapFlags) run(cmd *cobra.Command) error {
	tree, err := workdir.Open(f.file)
	if err != nil {
		return err
	}
	defer tree.Close()
	renderer := render.New(render.Options{})
	defer renderer.Close()
	file, err := bootstrap.Read(cmd.Context(), renderer, tree.FS, tree.Path)
	if invalid, ok := errors.AsType[*render.Error](err); ok {
		for i := range invalid.Problems {
			invalid.Problems[i].File = f.file
		}
	}
	if err != nil {
		return err
	}
	for _, warning := range file.Warnings {
		warning.File = f.file
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
	if f.opts.Credentials, err = f.credentials(file); err != nil {
		return err
	}
	c, err := f.cluster.client()
	if err != nil {
		return err
	}
	f.opts.Progress = cmd.ErrOrStderr()
	sync, err := file.Run(cmd.Context(), c, renderer, f.opts)
	if errors.Is(err, gitsync.ErrAuth) && len(f.opts.Credentials) == 0 {
		return fmt.Errorf("%w\nfor SSH, pass --private-key-file and --known-hosts-file; for HTTPS, set $METALSYNC_GIT_TOKEN", err)
	} else if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "GitSync %s follows %s on branch %s. `metalsync status` shows how it is doing.\n",
		fleet.KeyOf(sync), file.Target.Path, file.Target.Branch)
	return nil
}

// credentials returns the keys of Flux's Secret: a token if the repository takes one, and otherwise a key.
func (f *bootstrapFlags) credentials(file *bootstrap.File) (map[string][]byte, error) {
	token := os.Getenv("METALSYNC_GIT_TOKEN")
	url := strings.ToLower(file.Target.URL(map[string][]byte{"password": []byte("any")}))
	if strings.HasPrefix(url, "https://github.com/") { // GitHub's token goes to no other server.
		token = cmp.Or(token, os.Getenv("EKSA_GITHUB_TOKEN"))
	}
	data, files := map[string][]byte{}, map[string]string{"ca.crt": f.ca}
	switch byHTTP := strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://"); {
	case byHTTP && token != "":
		data["username"], data["password"] = []byte(f.username), []byte(strings.TrimSpace(token))
	case f.key != "" && strings.HasPrefix(strings.ToLower(file.Target.URL(nil)), "http"):
		return nil, errors.New("a private key is given, but repositoryUrl is not an SSH one; change the URL, or drop the key and set $METALSYNC_GIT_TOKEN")
	case f.key != "":
		if f.knownHosts == "" {
			return nil, errors.New("a private key needs --known-hosts-file; ssh-keyscan writes one, which you should check")
		}
		files = map[string]string{"identity": f.key, "known_hosts": f.knownHosts}
		if passphrase := os.Getenv("EKSA_GIT_SSH_KEY_PASSPHRASE"); passphrase != "" {
			data["password"] = []byte(passphrase)
		}
	}
	for key, name := range files {
		if name == "" {
			continue
		}
		var err error
		if data[key], err = os.ReadFile(name); err != nil {
			return nil, err
		}
	}
	return data, nil
}
