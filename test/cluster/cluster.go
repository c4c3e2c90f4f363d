// Package cluster runs a real Kubernetes control plane on loopback, for tests,
// benchmarks and the demo. It needs no Docker and reads no kubeconfig but its
// own. kwok plays the kubelet, so pods change status but no container runs.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// AdminUser is who Config and every kubeconfig of this package authenticate as.
const AdminUser = "admin"

// Options choose the optional parts of a cluster.
type Options struct {
	// Audit records requests for AuditLog, at some cost to the API server.
	Audit bool
	// LoadBalancers gives an address to every LoadBalancer Service that lacks
	// AnnotationHold.
	LoadBalancers bool
}

// Cluster is a running control plane with one node.
type Cluster struct {
	// Config is an administrator's, with no rate limit. Host, CAData, CertData
	// and KeyData are set.
	Config *rest.Config
	// Kubeconfig is the path of a file that says the same as Config.
	Kubeconfig string
	// Client uses Config.
	Client kubernetes.Interface

	dir         string
	audit       auditReader
	credentials *credentials
	cloud       kubernetes.Interface // The controllers in this process, kept out of the audit log.
	processes   []*process
	cancel      context.CancelFunc
	controllers sync.WaitGroup
}

// Start returns once a pod can run. ctx bounds only the start: the cluster
// lasts until Stop or, on Linux, until this process dies.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "carvel-cluster-")
	if err != nil {
		return nil, err
	}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	c := &Cluster{dir: dir, cancel: cancel, Kubeconfig: filepath.Join(dir, "kubeconfig")}
	if err := c.startControlPlane(ctx, opts); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the local cluster: %w", err), c.Stop())
	}
	c.controllers.Go(func() { c.provisionVolumes(running) })
	if opts.LoadBalancers {
		c.controllers.Go(func() { c.addressLoadBalancers(running) })
	}
	return c, nil
}

// Stop ends every process and removes the cluster's files.
func (c *Cluster) Stop() error {
	c.cancel()
	c.controllers.Wait()
	for _, p := range slices.Backward(c.processes) {
		p.kill()
	}
	return os.RemoveAll(c.dir)
}

// Token returns a token of the ServiceAccount, which it creates if need be.
// The caller grants the account its rights.
func (c *Cluster) Token(ctx context.Context, namespace, name string) (string, error) {
	accounts := c.Client.CoreV1().ServiceAccounts(namespace)
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if _, err := accounts.Create(ctx, account, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return "", fmt.Errorf("creating ServiceAccount %s/%s: %w", namespace, name, err)
	}
	request, err := accounts.CreateToken(ctx, name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("requesting a token for %s/%s: %w", namespace, name, err)
	}
	return request.Status.Token, nil
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }
