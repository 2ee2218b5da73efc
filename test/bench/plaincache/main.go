// Command plaincache is a baseline for memory: controller-runtime's cache, as it comes, of the benchmark's kinds.
package main

import (
	"errors"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx := signals.SetupSignalHandler()
	all, err := cache.New(config.GetConfigOrDie(), cache.Options{})
	if err != nil {
		return err
	}
	for _, kind := range []client.Object{&corev1.Secret{}, &corev1.ConfigMap{}, &corev1.ServiceAccount{}, &corev1.PersistentVolumeClaim{}} {
		_, failed := all.GetInformer(ctx, kind)
		err = errors.Join(err, failed)
	}
	if err != nil {
		return err
	}
	go func() {
		if all.WaitForCacheSync(ctx) {
			fmt.Println("synced")
		}
	}()
	return all.Start(ctx)
}
