package testenv

import (
	"context"
	"sync"

	"github.com/onsi/gomega"
)

// Background runs a function until the returned one is called, and expects it to have succeeded.
func Background(ctx context.Context, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() { done <- run(ctx) }()
	return sync.OnceFunc(func() {
		cancel()
		gomega.Expect(<-done).To(gomega.Succeed())
	})
}
