package standalone

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/metalsync/metalsync/internal/testenv"
)

func TestAnInterruptedRequestIsNoFailure(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("PATH", filepath.Join(testenv.Root(), "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	if _, err := find(); err != nil {
		t.Skip(err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var cutShort error
	g.Expect(Run(ctx, t.TempDir(), func(ctx context.Context, config *rest.Config) error {
		interrupt()
		cutShort = discovery.NewDiscoveryClientForConfigOrDie(config).RESTClient().Get().AbsPath("/version").Do(ctx).Error()
		return cutShort
	})).To(Succeed())
	g.Expect(cutShort).To(MatchError(context.Canceled))
}
