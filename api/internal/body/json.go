package body

import (
	"io"
	"net/http"

	"github.com/intake/intake/api/schema"
)

const (
	maxJSONDepth = 32
	// bytesPerValue sets how many values a route takes, from its limit in bytes.
	// Huma spends some hundreds of bytes on each, even on one as short as "0,".
	bytesPerValue = 64
)

// JSON is Limited, and also ends a body as soon as it is too deep or of too many
// values, before any of it is parsed. Whether it is JSON at all is for the parser.
func JSON(w http.ResponseWriter, r *http.Request, limit int64) io.Reader {
	return &jsonGuard{body: Limited(w, r, limit), mostValues: limit / bytesPerValue}
}

type jsonGuard struct {
	body       io.Reader
	mostValues int64

	values            int64
	depth             int
	inString, escaped bool
}

func (g *jsonGuard) Read(p []byte) (int, error) {
	n, err := g.body.Read(p)
	for _, c := range p[:n] {
		if g.see(c); g.depth > maxJSONDepth {
			return 0, schema.Refuse(schema.CodeBadRequest, "the JSON is nested more than %d deep, which no route takes", maxJSONDepth)
		}
	}
	if g.values > g.mostValues {
		return 0, schema.Refuse(schema.CodeBodyTooLarge, "the JSON holds more than the limit of %d values", g.mostValues)
	}
	return n, err
}

func (g *jsonGuard) see(c byte) {
	switch {
	case g.escaped:
		g.escaped = false
	case g.inString:
		g.escaped, g.inString = c == '\\', c != '"'
	case c == '"':
		g.inString = true
	case c == '[', c == '{':
		g.depth++
		g.values++
	case c == ']', c == '}':
		g.depth--
	case c == ',':
		g.values++
	}
}
