package clamd

import (
	"bytes"
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/intake/intake/internal/localstack"
	"github.com/intake/intake/internal/localstack/stacktest"
	"github.com/intake/intake/internal/samplepdf"
)

func newPool(t *testing.T, each int, clients ...*Client) *Pool {
	p := NewPool(clients, each, slog.New(slog.DiscardHandler))
	p.Recheck(t.Context())
	return p
}

// scanWith returns the clamd that found the test file infected.
func scanWith(t *testing.T, p *Pool) (used *Client, err error) {
	err = p.Use(t.Context(), func(c *Client, version string) error {
		assert.Contains(t, version, "ClamAV")
		verdict, err := c.Scan(t.Context(), bytes.NewReader(samplepdf.Infected()))
		if err == nil {
			used = c
			assert.Equal(t, Infected, verdict.Status)
		}
		return err
	})
	return used, err
}

func TestPoolFillsEveryClamdAndOverfillsNone(t *testing.T) {
	first, second := New(stacktest.Clamd(t)), New(stacktest.Clamd(t))
	p := newPool(t, 2, first, second)
	held, release := make(chan *Client), make(chan struct{})
	var scans sync.WaitGroup
	given := map[*Client]int{}
	for range p.Size() {
		scans.Go(func() {
			assert.NoError(t, p.Use(t.Context(), func(c *Client, _ string) error {
				held <- c
				<-release
				return nil
			}))
		})
		given[<-held]++
	}
	require.Equal(t, map[*Client]int{first: 2, second: 2}, given)

	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, p.Use(brief, func(*Client, string) error { return nil }), context.DeadlineExceeded)
	close(release)
	scans.Wait()
}

func TestPoolGoesOnWithoutAClamdThatStopsAndTakesItBack(t *testing.T) {
	own := stacktest.OwnClamd(t, localstack.ClamdOptions{})
	frail, sound := New(own.Addr()), New(stacktest.Clamd(t))
	p := newPool(t, 1, frail, sound)
	require.NoError(t, p.Unsafe(t.Context()))

	own.Stop()
	used, err := scanWith(t, p)
	require.NoError(t, err)
	require.Same(t, sound, used)

	require.NoError(t, own.Restart(t.Context()))
	p.change(func() { p.members[0].tried = time.Now().Add(-2 * retryEvery) })
	used, err = scanWith(t, p)
	require.NoError(t, err)
	require.Same(t, sound, used, "the other has not been probed yet")
	require.NoError(t, p.Unsafe(t.Context()))
	used, err = scanWith(t, p)
	require.NoError(t, err)
	require.Same(t, frail, used)
}

func TestPoolNeverUsesAStockClamd(t *testing.T) {
	stock, sound := New(stacktest.OwnClamd(t, localstack.ClamdOptions{Stock: true}).Addr()), New(stacktest.Clamd(t))
	p := newPool(t, 1, stock, sound)
	require.ErrorIs(t, p.Unsafe(t.Context()), ErrUnsafe)
	used, err := scanWith(t, p)
	require.NoError(t, err)
	require.Same(t, sound, used)

	_, err = scanWith(t, newPool(t, 1, stock, New("/nowhere")))
	require.ErrorIs(t, err, ErrNoneUsable)
	require.ErrorIs(t, err, ErrUnsafe)
	require.ErrorIs(t, err, ErrUnavailable)
}
