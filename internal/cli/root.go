// Package cli is the command line, a file per command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// version is stamped in by the Makefile.
var version = "devel"

// Main runs the command that os.Args names and returns the exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	logger := logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil))
	log.SetLogger(logger)
	klog.SetLogger(logger)

	if err := newRootCommand().ExecuteContext(log.IntoContext(ctx, logger)); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		if errors.Is(err, errNeedsConsent) {
			return 2
		}
		return 1
	}
	return 0
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "metalsync",
		Short:         "Run a bare-metal fleet from Git",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(newSimCommand())
	root.AddCommand(newRenderCommand())
	root.AddCommand(newCheckCommand())
	root.AddCommand(newServeImageCommand())
	root.AddCommand(newRunCommand(), newDemoCommand(), newInstallCommand(), newStatusCommand(), newHostsCommand())
	root.AddCommand(steerCommands()...)
	root.AddCommand(newPlanCommand())
	root.AddCommand(newApproveCommand())
	root.AddCommand(newRestoreCommand())
	root.AddCommand(newImportCommand(), newBootstrapCommand(), newHostCommand())
	return root
}
