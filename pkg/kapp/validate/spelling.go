package validate

import (
	"iter"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// Two real names seldom come closer than these lengths allow. Short ones do, such as host and port.
const (
	lengthForOneSlip  = 4
	lengthForTwoSlips = 10
)

// nearMiss returns the known name that a word is a slip for, or "".
func nearMiss(word string, known iter.Seq[string]) string {
	best, fewest := "", 0
	for _, name := range slices.Sorted(known) {
		if slips, near := slipsBetween(fold(word), fold(name)); near && (best == "" || slips < fewest) {
			best, fewest = name, slips
		}
	}
	return best
}

func slipsBetween(word, name string) (slips int, near bool) {
	if len(word) > len(name)+2 {
		return 0, false
	}
	switch slips = levenshtein.Distance(word, name, nil); slips {
	case 0:
		return slips, true
	case 1:
		return slips, len(name) >= lengthForOneSlip
	case 2:
		// The distance counts two letters in the wrong order as two slips.
		return slips, len(name) >= lengthForTwoSlips || sameLetters(word, name)
	}
	return slips, false
}

// fold makes imagePullPolicy, image_pull_policy and ImagePullPolicy one word.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}
