package provisionserver

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/metalsync/metalsync/internal/imageserver"
)

const (
	pullTimeout   = 2 * time.Hour
	firstPullWait = time.Second
	lastPullWait  = 2 * time.Minute
)

// pull fetches an image in the background, and tries until it has it.
type pull struct {
	dir     string
	cancel  context.CancelFunc
	done    chan struct{}
	failure atomic.Pointer[error]
}

// startPull fills dir, after removing its siblings: the server's earlier images. It calls changed after each try.
func startPull(ctx context.Context, reference, imageName, dir string, changed func()) *pull {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	p := &pull{dir: dir, cancel: cancel, done: make(chan struct{})}
	try := func() error {
		ctx, cancel := context.WithTimeout(ctx, pullTimeout)
		defer cancel()
		if err := os.RemoveAll(filepath.Dir(dir)); err != nil {
			return err
		}
		_, err := imageserver.Pull(ctx, reference, imageName, dir)
		return err
	}
	go func() {
		defer close(p.done)
		for wait := firstPullWait; ; wait = min(2*wait, lastPullWait) {
			err := try()
			p.failure.Store(&err)
			if changed(); err == nil {
				return
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(wait):
			}
		}
	}()
	return p
}

// lastError stands during the next try, so that the status does not flap.
func (p *pull) lastError() error {
	if err := p.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (p *pull) finished() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// stop returns once nothing more will be written to the folder.
func (p *pull) stop() {
	p.cancel()
	<-p.done
}
