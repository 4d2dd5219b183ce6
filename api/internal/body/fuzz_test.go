package body

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

// The guard must refuse the JSON that is too deep, and no other, wherever reads divide it.
func FuzzJSONGuard(f *testing.F) {
	for _, depth := range []int{maxJSONDepth - 1, maxJSONDepth} {
		f.Add(strings.Repeat("[", depth) + `{"[\\":"\"[{,"}` + strings.Repeat("]", depth))
	}
	f.Fuzz(func(t *testing.T, text string) {
		passed, err := io.ReadAll(&jsonGuard{body: iotest.HalfReader(strings.NewReader(text)), mostValues: 1 << 30})
		if !json.Valid([]byte(text)) {
			return
		}
		depth, deepest, tokens := 0, 0, json.NewDecoder(strings.NewReader(text))
		tokens.UseNumber()
		for token, end := tokens.Token(); end == nil; token, end = tokens.Token() {
			switch token {
			case json.Delim('['), json.Delim('{'):
				depth++
			case json.Delim(']'), json.Delim('}'):
				depth--
			}
			deepest = max(deepest, depth)
		}
		require.Equal(t, deepest > maxJSONDepth, err != nil)
		require.True(t, err != nil || string(passed) == text)
	})
}
