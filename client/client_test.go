package client

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// stranger returns a client of a server that is not intake.
func stranger(t *testing.T, handler http.HandlerFunc, options ...Option) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	c, err := New(server.URL+"/", "secret", options...)
	require.NoError(t, err)
	return c
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestAnAddressOrTokenThatCannotWorkIsRefused(t *testing.T) {
	for _, address := range []string{"", "intake.example.org", "localhost:8080", "ftp://a", "https://me:secret@a", "https://a/?b"} {
		_, err := New(address, "token")
		require.ErrorContains(t, err, "must look like", address)
	}
	_, err := New("https://intake.example.org", "to\nken")
	require.ErrorContains(t, err, "copy it again")
}

func TestAnotherProgramIsToldFromIntake(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"a page":      answering(http.StatusOK, "<html>"),
		"other JSON":  answering(http.StatusOK, "{}"),
		"a 404":       http.NotFound,
		"another API": answering(http.StatusUnauthorized, `{"code":"no"}`),
		"a redirect":  http.RedirectHandler("/login", http.StatusFound).ServeHTTP,
	} {
		_, err := stranger(t, handler).Info(t.Context())
		require.ErrorIs(t, err, ErrNotIntake, name)
	}
}

func TestAServerThatIsDownSilentOrBehindAFailingProxyIsUnreachable(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	down, err := New(server.URL, "secret")
	require.NoError(t, err)
	silent := stranger(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, WithCallTimeout(50*time.Millisecond))
	for _, c := range []*Client{down, silent, stranger(t, answering(http.StatusBadGateway, "<html>"))} {
		_, err := c.Me(t.Context())
		require.ErrorIs(t, err, ErrUnreachable)
		assert.ErrorContains(t, err, c.BaseURL())
	}
}

func TestTheCallersOwnStopIsNotAnOutage(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := stranger(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() }).Me(ctx)
	require.ErrorIs(t, err, context.Canceled)
	assert.NotErrorIs(t, err, ErrUnreachable)
}
