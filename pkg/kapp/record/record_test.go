package record_test

import (
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func TestNewLabelNeverRepeats(t *testing.T) {
	batches := make([][]object.Label, 8)
	var group sync.WaitGroup
	for i := range batches {
		group.Go(func() {
			for range 1000 {
				batches[i] = append(batches[i], record.NewLabel())
			}
		})
	}
	group.Wait()

	seen := map[int64]bool{}
	for _, batch := range batches {
		for _, label := range batch {
			require.Equal(t, "kapp.k14s.io/app", label.Key)
			number, err := strconv.ParseInt(label.Value, 10, 64)
			require.NoError(t, err)
			require.False(t, seen[number], "%d was given twice", number)
			seen[number] = true
		}
	}
}
