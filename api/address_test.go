package api

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTrustedProxiesSayWhereARequestCameFrom(t *testing.T) {
	trusted := make([]Network, 2)
	require.NoError(t, trusted[0].UnmarshalText([]byte("10.0.0.0/8")))
	require.NoError(t, trusted[1].UnmarshalText([]byte(" ::1")))
	require.Error(t, new(Network).UnmarshalText([]byte("proxy.example.org")))
	for _, c := range []struct{ peer, forwarded, want string }{
		{"192.0.2.1:1", "198.51.100.1", "192.0.2.1"},
		{"10.0.0.1:1", "", "10.0.0.1"},
		{"10.0.0.1:1", "198.51.100.1, 192.0.2.1", "192.0.2.1"},
		{"10.0.0.1:1", "198.51.100.1\n192.0.2.1:4711, 10.0.0.2", "192.0.2.1"},
		{"[::ffff:10.0.0.1]:1", "10.0.0.3,10.0.0.2", "10.0.0.3"},
		{"[::1]:1", "[2001:db8::1]:4711", "2001:db8::1"},
		{"10.0.0.1:1", "192.0.2.1, unknown", "10.0.0.1"},
	} {
		r := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": strings.Split(c.forwarded, "\n")}}
		assert.Equal(t, c.want, clientAddress(r, trusted).String(), c)
	}
}
