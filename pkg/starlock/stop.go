package starlock

import (
	"runtime/metrics"
	"time"

	"github.com/k14s/starlark-go/resolve"
	"github.com/k14s/starlark-go/starlark"
)

// This version of Starlark cannot be cancelled, and ytt does not give out its threads. What follows are
// the two globals that the interpreter reads at every call. Their writes are unsynchronised of necessity.

const interruptTime = 2 * time.Second

// forbidRecursion makes the next recursive call an ordinary error, with its file and line.
// ytt allows recursion again at each compile.
//
//go:norace
func forbidRecursion() { resolve.AllowRecursion = false }

// interrupt makes running Starlark panic at a call of any function, which ytt recovers from. While the
// profiler is stopping, the channel on which calls are reported to it is closed, and it cannot finish
// stopping until its output is taken. A loop with no call in it is not reached.
func interrupt(done <-chan struct{}) {
	if starlark.StartProfile(stalledWriter{done}) == nil {
		_ = starlark.StopProfile() // It reports only the writer's errors.
	}
}

type stalledWriter struct{ done <-chan struct{} }

func (w stalledWriter) Write(data []byte) (int, error) {
	select {
	case <-w.done:
	case <-time.After(interruptTime):
	}
	return len(data), nil
}

// usage is the whole process's, in bytes: Go keeps no account by goroutine.
type usage struct{ heap, stacks uint64 }

func measure() usage {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return usage{heap: samples[0].Value.Uint64(), stacks: samples[1].Value.Uint64()}
}
