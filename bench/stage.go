package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/restmapper"

	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
)

// stage holds the clusters that trials take turns on.
type stage struct {
	sites   []site
	crowded bool
	// verbose logs each request as it reaches a cluster.
	verbose bool
}

// site is a cluster, and the proxy that every measured program goes through.
type site struct {
	cluster *cluster.Cluster
	proxy   *cluster.Proxy
}

// prepare starts clusters unless fitting ones run, and makes the apps' namespaces.
func (s *stage) prepare(ctx context.Context, w workload, apps []app) error {
	if len(s.sites) != w.suite.clusters() || s.crowded != w.crowded {
		if err := s.restart(ctx, w); err != nil {
			return err
		}
	}
	for _, site := range s.sites {
		for _, a := range apps {
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.name}}
			_, err := site.cluster.Client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
			if err != nil && !apierrors.IsAlreadyExists(err) {
				return err
			}
		}
	}
	return nil
}

func (s *stage) restart(ctx context.Context, w workload) error {
	if err := s.discard(); err != nil {
		return err
	}
	for range w.suite.clusters() {
		started, err := cluster.Start(ctx, cluster.Options{LoadBalancers: true})
		if err != nil {
			return err
		}
		proxy, err := started.StartProxy(cluster.ProxyOptions{Hook: s.trace})
		if err != nil {
			return errors.Join(err, started.Stop())
		}
		s.sites = append(s.sites, site{started, proxy})
	}
	if s.crowded = w.crowded; w.crowded {
		return crowd(ctx, s.sites[0].cluster.Config)
	}
	return nil
}

func (s *stage) trace(r *http.Request) cluster.Fault {
	if s.verbose {
		log.Println(time.Now().Format("05.000"), r.Method, r.URL.RequestURI())
	}
	return nil
}

// discard stops the clusters, which is the quickest and surest way to clean up.
func (s *stage) discard() error {
	var err error
	for _, site := range s.sites {
		err = errors.Join(err, site.proxy.Close(), site.cluster.Stop())
	}
	s.sites = nil
	return err
}

// introduce names the first cluster in a directory's environment, and puts a kubeconfig for each under clusters/.
func (s *stage) introduce(dir *workdir) (err error) {
	first := s.sites[0].proxy.Kubeconfig
	dir.env = append(dir.env, "KUBECONFIG="+first, "KUBE_CONFIG_PATH="+first)
	kubeconfigs := files{}
	for i, site := range s.sites {
		if kubeconfigs[fmt.Sprint("clusters/", i)], err = os.ReadFile(site.proxy.Kubeconfig); err != nil {
			return err
		}
	}
	return dir.write(kubeconfigs)
}

func (s *stage) setRoundTrip(roundTrip time.Duration) {
	for _, site := range s.sites {
		site.proxy.SetRoundTrip(roundTrip)
	}
}

// takeTraffic adds up the clusters' requests. The peak is that of the busiest one.
func (s *stage) takeTraffic() (sum cluster.Traffic) {
	for _, site := range s.sites {
		traffic := site.proxy.TakeTraffic()
		sum.Requests += traffic.Requests
		sum.Writes += traffic.Writes
		sum.PeakInFlight = max(sum.PeakInFlight, traffic.PeakInFlight)
	}
	return sum
}

// census counts the apps' objects on every cluster, and those of them that exist.
func (s *stage) census(ctx context.Context, apps []app) (present, total int, _ error) {
	for _, site := range s.sites {
		found, wanted, err := site.census(ctx, apps)
		if err != nil {
			return 0, 0, err
		}
		present, total = present+found, total+wanted
	}
	return present, total, nil
}

func (s site) census(ctx context.Context, apps []app) (present, total int, err error) {
	groups, err := restmapper.GetAPIGroupResources(s.cluster.Client.Discovery())
	if err != nil {
		return 0, 0, err
	}
	mapper := restmapper.NewDiscoveryRESTMapper(groups)
	client, err := metadata.NewForConfig(s.cluster.Config)
	if err != nil {
		return 0, 0, err
	}
	byKind := map[schema.GroupVersionKind][]object{}
	for _, a := range apps {
		total += len(a.objects)
		for _, o := range a.objects {
			byKind[o.GroupVersionKind()] = append(byKind[o.GroupVersionKind()], o)
		}
	}
	for kind, objects := range byKind {
		mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
		if meta.IsNoMatchError(err) {
			continue
		} else if err != nil {
			return 0, 0, err
		}
		list, err := client.Resource(mapping.Resource).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			continue // Its CRD has just gone.
		} else if err != nil {
			return 0, 0, fmt.Errorf("listing %s: %w", kind.Kind, err)
		}
		live := map[string]bool{}
		for _, item := range list.Items {
			live[item.Namespace+"/"+item.Name] = true
		}
		for _, o := range objects {
			// The server drops a namespace given to a cluster-scoped object.
			if live[o.GetNamespace()+"/"+o.GetName()] || live["/"+o.GetName()] {
				present++
			}
		}
	}
	return present, total, nil
}
