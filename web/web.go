// Package web serves the browser app, from the bundle in dist that `make generate`
// builds. It knows nothing of the API or of who is signed in.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed dist
var bundle embed.FS

// Handler serves the bundle's files, and the app's page at every other path,
// where the app's router takes over. storageOrigin is the scheme, host and port
// of the object store as browsers reach it: the only other origin that the
// app may talk to.
func Handler(storageOrigin string) http.Handler {
	policy := contentSecurityPolicy(storageOrigin)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "this address is a page: the API is under /api/", http.StatusMethodNotAllowed)
			return
		}
		name := path.Clean("/" + r.URL.Path)
		content, err := fs.ReadFile(bundle, "dist"+name)
		if err != nil && path.Ext(name) == "" {
			name = "/index.html"
			content, err = fs.ReadFile(bundle, "dist"+name)
		}
		if err != nil {
			http.NotFound(w, r)
			return
		}

		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		if strings.HasPrefix(name, "/assets/") { // named for their content
			header.Set("Cache-Control", "public, max-age=31536000, immutable")
		} else {
			// The policy is part of the tag, since a browser keeps it with the page.
			header.Set("Cache-Control", "no-cache")
			header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(append([]byte(policy), content...))))
		}
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})
}

func contentSecurityPolicy(storageOrigin string) string {
	return strings.Join([]string{
		"default-src 'none'",
		"script-src 'self' 'wasm-unsafe-eval'", // the worker hashes in WebAssembly
		"worker-src 'self'",
		"style-src 'self'",
		"img-src 'self'",
		strings.TrimSpace("connect-src 'self' " + storageOrigin),
		"frame-src 'self'", // a PDF beside its suggested study
		"base-uri 'none'",
		"form-action 'none'",
		"frame-ancestors 'none'",
	}, "; ")
}
