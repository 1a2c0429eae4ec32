package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/controller-manager/pkg/informerfactory"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"
	"k8s.io/kubernetes/pkg/controller/namespace"
)

const (
	collectorWorkers = 10
	// discoveryPeriod is how soon the garbage collector learns of a new CRD.
	discoveryPeriod = 5 * time.Second
)

func collectorsCommand(kubeconfig string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	return runCollectors(genericapiserver.SetupSignalContext(), config)
}

// runCollectors runs the two parts of kube-controller-manager without which
// owner references and namespace deletion do nothing.
func runCollectors(ctx context.Context, config *rest.Config) error {
	config = rest.AddUserAgent(rest.CopyConfig(config), "collectors")
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	clients, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	metadataClient, err := metadata.NewForConfig(config)
	if err != nil {
		return err
	}

	factory := informers.NewSharedInformerFactory(clients, 0)
	all := informerfactory.NewInformerFactory(factory, metadatainformer.NewSharedInformerFactory(metadataClient, 0))
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(clients.Discovery()))
	started := make(chan struct{})
	garbage, err := garbagecollector.NewGarbageCollector(ctx, clients, metadataClient, mapper,
		garbagecollector.DefaultIgnoredResources(), all, started)
	if err != nil {
		return fmt.Errorf("starting the garbage collector: %w", err)
	}
	namespaces := namespace.NewNamespaceController(ctx, clients, metadataClient,
		clients.Discovery().ServerPreferredNamespacedResources, factory.Core().V1().Namespaces(),
		5*time.Minute, corev1.FinalizerKubernetes)
	all.Start(ctx.Done())
	close(started)

	var wg sync.WaitGroup
	wg.Go(func() { garbage.Run(ctx, collectorWorkers, 30*time.Second) })
	wg.Go(func() { garbage.Sync(ctx, clients.Discovery(), discoveryPeriod) })
	wg.Go(func() { namespaces.Run(ctx, collectorWorkers) })
	wg.Wait()
	return nil
}
