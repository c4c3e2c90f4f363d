package main

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"
)

type options struct {
	suites          []suite
	workloads       []string
	otherCharts     []workload
	tools           []tool
	steps           []step
	roundTrips      []time.Duration
	runs            int
	budget          time.Duration
	peerCap         time.Duration
	peerParallelism int
	env             []string
	verbose         bool
	results         string
	merge           []string
	reportOnly      bool
}

func parseOptions() options {
	var names []string
	for _, w := range workloads {
		names = append(names, w.name)
	}
	opts := options{roundTrips: []time.Duration{targetRoundTrip, 0}}
	choose(&opts.suites, "suites", allSuites)
	choose(&opts.workloads, "workloads", names)
	choose(&opts.tools, "tools", allTools)
	choose(&opts.steps, "steps", allSteps)
	flag.Func("rtt", "round `trips` to the cluster (default 30ms,0)", func(list string) error {
		opts.roundTrips = nil
		for text := range strings.SplitSeq(list, ",") {
			roundTrip, err := time.ParseDuration(text)
			if err != nil {
				return err
			}
			opts.roundTrips = append(opts.roundTrips, roundTrip)
		}
		return nil
	})
	flag.Func("charts", "`folder` of charts for the suite other-charts, each a directory NAME or a NAME.tgz, "+
		"with the values of its one change in NAME.change.yaml and any others in NAME.values.yaml", func(dir string) (err error) {
		opts.otherCharts, err = chartsIn(dir)
		return err
	})
	flag.IntVar(&opts.runs, "runs", 3, "runs of each cell, at most")
	flag.DurationVar(&opts.budget, "budget", 15*time.Second, "start no further run of a tool on a workload once it has taken this long")
	flag.DurationVar(&opts.peerCap, "cap", 45*time.Second, "stop a peer's step after this long and skip its later steps; kapp and carvel get ten times as long")
	flag.IntVar(&opts.peerParallelism, "peer-parallelism", 30, "Terraform's -parallelism for the peers; carvel runs with the default, 10")
	flag.Func("env", "`NAME=value` for the measured programs; may be repeated", func(setting string) error {
		opts.env = append(opts.env, setting)
		return nil
	})
	flag.BoolVar(&opts.verbose, "v", false, "show what the measured programs print, and their requests")
	flag.StringVar(&opts.results, "results", ".tools/bench/results.json", "results `file`; the table (.md) and the chart (.svg) go beside it")
	flag.BoolVar(&opts.reportOnly, "report", false, "measure nothing: only merge and report")
	flag.Parse()
	opts.merge = flag.Args()
	return opts
}

// chosen returns the workloads to measure.
func (o options) chosen() []workload {
	named := slices.DeleteFunc(slices.Clone(workloads), func(w workload) bool { return !slices.Contains(o.workloads, w.name) })
	return slices.DeleteFunc(append(named, o.otherCharts...), func(w workload) bool { return !slices.Contains(o.suites, w.suite) })
}

// choose defines a flag that narrows all to a comma-separated list.
func choose[T ~string](chosen *[]T, name string, all []T) {
	*chosen = all
	flag.Func(name, fmt.Sprintf("comma-separated `names` among %v (default all)", all), func(list string) error {
		*chosen = nil
		for item := range strings.SplitSeq(list, ",") {
			if !slices.Contains(all, T(item)) {
				return fmt.Errorf("%q is not among %v", item, all)
			}
			*chosen = append(*chosen, T(item))
		}
		return nil
	})
}
