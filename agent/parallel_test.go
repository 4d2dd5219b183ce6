package agent

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPanicInAWorkerBecomesAFailure(t *testing.T) {
	err := inParallel(t.Context(), 2, []int{1, 2, 3}, func(context.Context, int) error { panic("oops") })
	require.ErrorContains(t, err, "agent-fault")
	require.ErrorContains(t, err, "oops")
}
