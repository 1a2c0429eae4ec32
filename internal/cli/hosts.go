package cli

import (
	"cmp"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"github.com/spf13/cobra"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/inventory"
)

func newHostsCommand() *cobra.Command {
	var flags listFlags
	cmd := &cobra.Command{
		Use:   "hosts",
		Short: "List the hosts, with their state and who has them",
		Long:  "List the cluster's BareMetalHosts. With -o json, each is the record that the status branch holds.",
		Example: `  metalsync hosts -l rack=r1
  metalsync hosts -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var hosts metal3.BareMetalHostList
			if err := flags.list(cmd, &hosts, "install Metal3, or run `metalsync sim`"); err != nil {
				return err
			}
			records := make([]*inventory.Host, len(hosts.Items))
			rows := [][]string{{"NAMESPACE", "NAME", "STATE", "POWER", "SET", "HOSTNAME", "ADDRESS", "ERROR"}}
			for i := range hosts.Items {
				records[i] = inventory.RecordHost(&hosts.Items[i])
				rows = append(rows, hostRow(records[i], fleet.State(&hosts.Items[i])))
			}
			if flags.output == "json" {
				return writeIndentedJSON(cmd.OutOrStdout(), records)
			}
			return writeColumns(cmd.OutOrStdout(), rows)
		},
	}
	flags.bind(cmd)
	return cmd
}

func hostRow(host *inventory.Host, state string) []string {
	power := "off"
	if host.PoweredOn {
		power = "on"
	}
	claim, fault := cmp.Or(host.Claim, &inventory.Claim{}), cmp.Or(host.Error, &inventory.HostError{})
	return []string{host.Namespace, host.Name, state, power, claim.Set, claim.Hostname, claim.Address, string(fault.Type)}
}
