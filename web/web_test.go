package web_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/intake/intake/web"
)

const store = "https://files.example.org:9000"

func ask(t *testing.T, storageOrigin, method, path, etag string) *httptest.ResponseRecorder {
	t.Helper()
	request := httptest.NewRequestWithContext(t.Context(), method, path, nil)
	request.Header.Set("If-None-Match", etag)
	answer := httptest.NewRecorder()
	web.Handler(storageOrigin).ServeHTTP(answer, request)
	return answer
}

func TestEveryAppRouteGetsThePageUnderAStrictPolicy(t *testing.T) {
	for _, path := range []string{"/", "/tokens", "/projects/1/searches/2/"} {
		page := ask(t, store, http.MethodGet, path, "")
		require.Equal(t, http.StatusOK, page.Code, path)
		assert.Contains(t, page.Body.String(), `<div id="app">`)
		assert.Equal(t, "text/html; charset=utf-8", page.Header().Get("Content-Type"))
		assert.Equal(t, "no-cache", page.Header().Get("Cache-Control"))
		policy := page.Header().Get("Content-Security-Policy")
		assert.Contains(t, policy, "default-src 'none';")
		assert.Contains(t, policy, "connect-src 'self' "+store+";")
		assert.NotRegexp(t, `'unsafe-|\*|data:|blob:`, policy)
	}
}

func TestWhatThePageLoadsIsInTheBundleAndCachedForGood(t *testing.T) {
	assets := regexp.MustCompile(`/assets/[^"]+`).FindAllString(ask(t, store, http.MethodGet, "/", "").Body.String(), -1)
	require.NotEmpty(t, assets)
	for _, path := range assets {
		asset := ask(t, store, http.MethodGet, path, "")
		require.Equal(t, http.StatusOK, asset.Code, path)
		assert.Regexp(t, `^text/(javascript|css)`, asset.Header().Get("Content-Type"))
		assert.Contains(t, asset.Header().Get("Cache-Control"), "immutable")
	}
}

func TestACachedPageIsReplacedWhenTheStoreMoves(t *testing.T) {
	etag := ask(t, store, http.MethodGet, "/", "").Header().Get("ETag")
	assert.Equal(t, http.StatusNotModified, ask(t, store, http.MethodGet, "/", etag).Code)
	assert.Equal(t, http.StatusOK, ask(t, "https://other.example.org", http.MethodGet, "/", etag).Code)
}

func TestAMissingFileAndAWriteAreNotAnsweredWithThePage(t *testing.T) {
	assert.Equal(t, http.StatusNotFound, ask(t, store, http.MethodGet, "/assets/index-old.js", "").Code)
	assert.Equal(t, http.StatusNotFound, ask(t, store, http.MethodGet, "/../web.go", "").Code)
	assert.Equal(t, http.StatusMethodNotAllowed, ask(t, store, http.MethodPost, "/projects", "").Code)
}
