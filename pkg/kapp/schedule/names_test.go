package schedule_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/schedule"
)

func TestLongGroupNamesOrderTheirOwnObjects(t *testing.T) {
	long := strings.Repeat("a", 62)
	for name, c := range map[string]struct{ earlier, later string }{
		"a CRD": {
			"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]ss.example.com}, spec: {group: example.com, names: {kind: K%[1]s}}}",
			"{apiVersion: example.com/v1, kind: K%[1]s, metadata: {name: x}}",
		},
		"an annotation": {
			"{apiVersion: v1, kind: Service, metadata: {name: %[1]s, annotations: {kapp.k14s.io/change-group: 'example.com/db-{name}'}}}",
			"{apiVersion: v1, kind: Service, metadata: {name: for-%[1]s, annotations: {kapp.k14s.io/change-rule: upsert after upserting example.com/db-%[1]s}}}",
		},
		"a Namespace": {
			"{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s}}",
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: x, namespace: %[1]s}}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				begin, started := time.Now(), make([]time.Duration, 4)
				var tasks []schedule.Task
				// The two pairs differ only in what shortening cuts off.
				for i, text := range []string{c.earlier, c.later, c.earlier, c.later} {
					tasks = append(tasks, schedule.Task{
						Object: parse(t, fmt.Sprintf(text, fmt.Sprint(long, i/2))),
						Run: func(context.Context, schedule.Position) error {
							started[i] = time.Since(begin)
							time.Sleep(time.Duration(i+1) * time.Second)
							return nil
						},
					})
				}
				defaults, err := rules.New(nil)
				require.NoError(t, err)
				graph, err := schedule.Order(tasks, defaults)
				require.NoError(t, err)
				require.NoError(t, graph.Run(t.Context(), stopEarly))
				assert.GreaterOrEqual(t, started[1], time.Second)
				assert.Equal(t, 3*time.Second, started[3])
				if name == "an annotation" {
					assert.Equal(t, time.Second, started[1], "it waits for its own group alone")
				}
			})
		})
	}
}
