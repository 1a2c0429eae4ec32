// Package standalone runs metalsync-controlplane as a child process.
package standalone

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/metalsync/metalsync/internal/kube"
)

const (
	program     = "metalsync-controlplane"
	stopTimeout = time.Minute
)

// Kubeconfig returns the path of the administrator's kubeconfig for a data folder.
func Kubeconfig(dir string) string {
	return filepath.Join(dir, "kubeconfig")
}

// Run starts a control plane on the data in dir, calls use, and stops it when
// use returns. The context given to use ends if the control plane does.
func Run(ctx context.Context, dir string, use func(context.Context, *rest.Config) error) error {
	path, err := find()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("another metalsync is using %s; stop it, or choose another folder", dir)
	}
	defer lock.Close()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	child, err := start(path, dir, cancel)
	if err != nil {
		return err
	}
	defer child.stop()

	select {
	case <-child.ready:
		var config *rest.Config
		if config, err = clientcmd.BuildConfigFromFlags("", Kubeconfig(dir)); err == nil {
			err = use(ctx, kube.Tuned(config))
		}
	case <-ctx.Done():
	}
	if cause := context.Cause(ctx); errors.Is(cause, errExited) {
		return cause
	}
	if ctx.Err() != nil {
		return nil // Being told to stop is no failure, whatever it cut short.
	}
	return err
}

var errExited = errors.New("the control plane has stopped")

// find looks beside this program, then on the PATH.
func find() (string, error) {
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), program)); err == nil {
			return path, nil
		}
	}
	path, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("%s is neither beside metalsync nor on the PATH; `make build` or `make install` provides it", program)
	}
	return path, nil
}

type child struct {
	ready, exited chan struct{}
	// interrupt closes the child's standard input, as our own death would.
	interrupt func()
}

func start(path, dir string, onExit context.CancelCauseFunc) (*child, error) {
	logName := filepath.Join(dir, "controlplane.log")
	log, err := os.Create(logName)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	ctx, interrupt := context.WithCancel(context.Background())
	c := &child{ready: make(chan struct{}), exited: make(chan struct{}), interrupt: interrupt}
	cmd := exec.CommandContext(ctx, path, "serve", dir)
	cmd.Stderr, cmd.WaitDelay = log, stopTimeout
	// In a group of its own, Ctrl-C stops the controllers first and the API server after.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	cmd.Cancel = stdin.Close
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(c.exited)
		if line, _ := bufio.NewReader(stdout).ReadString('\n'); line == "ready\n" {
			close(c.ready)
		}
		_ = cmd.Wait()
		onExit(fmt.Errorf("%w (%s); see %s", errExited, cmd.ProcessState, logName))
	}()
	return c, nil
}

func (c *child) stop() {
	c.interrupt()
	<-c.exited
}
