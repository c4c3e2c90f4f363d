package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func created(workload string, t tool, o outcome, seconds float64) sample {
	return sample{cellKey: cellKey{workload, t, stepCreate, targetRoundTrip}, Outcome: o, Seconds: seconds}
}

func TestNewRunReplacesOnlyTheCellsItMeasures(t *testing.T) {
	path := filepath.Join(t.TempDir(), "results.json")
	earlier := results{Samples: []sample{created("guestbook", toolCarvel, outcomeOK, 9), created("guestbook", toolKapp, outcomeOK, 6)}}
	require.NoError(t, earlier.save(path))

	r, err := openResults(path, nil)
	require.NoError(t, err)
	r.add([]sample{created("guestbook", toolCarvel, outcomeOK, 1)})
	r.add([]sample{created("guestbook", toolCarvel, outcomeOK, 3)})

	assert.Equal(t, 2, r.ours("guestbook", stepCreate).runs)
	assert.Equal(t, "3.00×", r.speedup([]string{"guestbook"}, []tool{toolKapp}, stepCreate, targetRoundTrip).String())
}

func TestSpeedupCountsACapAsABoundAndAFailureNotAtAll(t *testing.T) {
	r := results{Samples: []sample{
		created("guestbook", toolCarvel, outcomeOK, 1),
		created("guestbook", toolHelm, outcomeOK, 2),
		created("guestbook", toolKubectl, outcomeFailed, 0.1),
		created("guestbook", toolKubernetes, outcomeOK, 5),
		created("cert-manager", toolCarvel, outcomeOK, 5),
		created("cert-manager", toolHelm, outcomeCapped, 40),
		created("kube-prometheus", toolCarvel, outcomeOK, 1),
		created("kube-prometheus", toolHelm, outcomeFailed, 1),
	}}
	assert.Contains(t, markdown(&r), "| ≥ 4.00× over 2 of 5 workloads | met, on part of the cells |")
}

func TestOneFailedRunIsNotHiddenByTheMedian(t *testing.T) {
	r := results{Samples: []sample{
		created("guestbook", toolKapp, outcomeOK, 2),
		created("guestbook", toolCarvel, outcomeOK, 1),
		created("guestbook", toolCarvel, outcomeOK, 1),
		created("guestbook", toolCarvel, outcomeFailed, 1),
	}}
	assert.Contains(t, markdown(&r), "misses: guestbook create | **missed**")
}

func TestPeersAreJudgedWithAndWithoutTheConfigMaps(t *testing.T) {
	report := markdown(&results{Samples: []sample{
		created("guestbook", toolCarvel, outcomeOK, 1),
		created("guestbook", toolHelm, outcomeOK, 1),
		created(manyConfigMaps, toolCarvel, outcomeOK, 1),
		created(manyConfigMaps, toolHelm, outcomeOK, 16),
	}})
	assert.Contains(t, report, "the fastest peer | 4.00× over 2 of 5 workloads | met")
	assert.Contains(t, report, "the fastest peer, without 1000-configmaps | 1.00× over 1 of 4 workloads | **missed**")
}

func TestChartsFromAFolderAreReportedFromTheResultsAlone(t *testing.T) {
	found, err := chartsIn("charts")
	require.NoError(t, err)
	var r results
	for _, w := range found {
		r.add([]sample{created(w.name, toolCarvel, outcomeOK, 1), created(w.name, toolHelm, outcomeOK, 3)})
	}
	assert.Contains(t, markdown(&r), "| other-charts: create 4× as fast as helm_release | 3.00× over 2 of 2 workloads | **missed** |")
}
