package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheSavedTokenGoesOnlyToTheSavedServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"user":{"name":%q}}`, r.Header.Get("Authorization"))
	}))
	defer server.Close()
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	_, err := clientFlags{}.connect()
	require.ErrorContains(t, err, "no server is named")

	folder, err := defaultDataFolder()
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(folder, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(folder, clientEnvFile), []byte("INTAKE_URL="+server.URL+"\nINTAKE_USER=admin\nINTAKE_TOKEN=saved\n"), 0o600))
	for flags, want := range map[clientFlags]string{{}: "saved", {URL: server.URL + "/"}: "saved", {Token: "own"}: "own"} {
		c, err := flags.connect()
		require.NoError(t, err)
		me, err := c.Me(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "Bearer "+want, me.User.Name)
	}
	_, err = clientFlags{URL: server.URL + "/other"}.connect()
	require.ErrorContains(t, err, "there is no token for")
}

func TestOthersTextStaysTextInTablesAndSuggestedCommands(t *testing.T) {
	assert.Equal(t, "a\ufffd[2Jb\ufffdc", cell("a\x1b[2Jb\tc"))
	assert.Equal(t, "müller-2024", shellWord("müller-2024"))
	assert.Equal(t, `'it'\''s $(x)'`, shellWord("it's $(x)"))
}
