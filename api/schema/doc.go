// Package schema holds the JSON types of intake's HTTP API. The server, the Go
// client and the web app's generated types all come from it. It imports nothing
// else of intake's, and a field that was released is never renamed or removed.
package schema
