package starlock

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/k14s/starlark-go/resolve"
	"github.com/k14s/starlark-go/starlark"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const programVariable, limitVariable = "STARLOCK_TEST_PROGRAM", "STARLOCK_TEST_TIME"

var roomy = Job{Name: "the job", Time: time.Hour, Memory: BaseMemory}

// Runaway programs get a process of their own, as stopping one is a data race, and failing to is fatal.
func TestMain(m *testing.M) {
	program := os.Getenv(programVariable)
	if program == "" {
		os.Exit(m.Run())
	}
	resolve.AllowRecursion, resolve.AllowGlobalReassign = true, true
	job := Job{Name: "the job", Memory: 64 << 20}
	job.Time, _ = time.ParseDuration(os.Getenv(limitVariable))
	ended := make(chan struct{})
	_, err := Run(context.Background(), job, func() (starlark.StringDict, error) {
		defer close(ended)
		return starlark.ExecFile(&starlark.Thread{}, "runaway.star", program, nil)
	})
	fmt.Println("error:", err)
	<-ended
	later, err := Run(context.Background(), roomy, func() (starlark.Value, error) {
		return starlark.Eval(&starlark.Thread{}, "later.star", "max([len(str(i)) for i in range(100000)])", nil)
	})
	fmt.Println("later:", later, err)
}

func TestARunawayIsReportedAndStopped(t *testing.T) {
	const survived = "later: 5 <nil>"
	for name, c := range map[string]struct{ program, limit, report, outcome string }{
		"a loop":      {"while True:\n  len('')", "100ms", "the job did not finish in", survived},
		"a long list": {"x = []\nwhile True:\n  x.append('a' * 100)", "1h", "the job needs more than 64 MiB", survived},
		"a recursion": {"def f():\n  f()\nf()", "1h", "function f called recursively", survived},
		"no call": {
			"x = []\nwhile True:\n  x += ['a' * 100]\n  for _ in 1, 2, 3:\n    pass", "1h",
			"the job needs more than 64 MiB", "It could not be stopped",
		},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), os.Args[0])
			cmd.Env = []string{programVariable + "=" + c.program, limitVariable + "=" + c.limit, "GORACE=atexit_sleep_ms=0"}
			out, _ := cmd.CombinedOutput() // What it printed tells how it ended.
			assert.Contains(t, string(out), "error: "+c.report)
			assert.Contains(t, string(out), c.outcome)
		})
	}
}

func TestARunThatNeverEndsLetsItsCallerAndOthersGoOn(t *testing.T) {
	defer func(limit time.Duration) { lockLimit = limit }(lockLimit)
	lockLimit = time.Millisecond
	stuck := func() (int, error) { <-t.Context().Done(); return 0, t.Context().Err() }

	impatient := roomy
	impatient.Patience = time.Millisecond
	_, err := Run(t.Context(), impatient, stuck)
	require.ErrorContains(t, err, "the job did not finish")

	ctx, cancel := context.WithCancel(t.Context())
	_, err = Run(ctx, roomy, func() (int, error) { cancel(); return stuck() })
	require.ErrorIs(t, err, context.Canceled)

	release, err := lock.Lock(t.Context())
	require.NoError(t, err)
	release()
}

func TestWaitingCanBeCancelled(t *testing.T) {
	first, err := lock.Lock(t.Context())
	require.NoError(t, err)
	first()
	second, err := lock.Lock(t.Context())
	require.NoError(t, err)
	defer second()
	first() // must not release the second holder's lock

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err = Run(ctx, roomy, func() (int, error) { return 0, nil })
	require.ErrorIs(t, err, context.DeadlineExceeded)
}
