package checkout

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFaultyCorpusIsNoReasonToSkip(t *testing.T) {
	for _, dir := range []string{t.TempDir(), filepath.Join(t.TempDir(), "misspelt")} {
		t.Setenv("CARVEL_CORPUS", dir)
		_, err := Corpus("guestbook")
		require.Error(t, err)
		assert.NotErrorIs(t, err, ErrNoCorpus)
	}
}
