package archivematica

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/access"
	"github.com/intake/intake/internal/archive"
	"github.com/intake/intake/internal/transfer"
)

const (
	maxBody = 1 << 20
	// bodySilence is how long a sender may keep still in the middle of a body.
	bodySilence = time.Minute
)

var errBadKey = schema.Refuse(schema.CodeUnauthenticated, "API key not valid.")

// Request is a request of an editor or an admin.
type Request struct {
	*http.Request
	W     http.ResponseWriter
	Actor db.Actor
	// RawID is the path's {id}. If it isn't a UUID then ID is the nil one, which nothing has.
	RawID string
	ID    uuid.UUID

	form url.Values
}

func parseID(text string) uuid.UUID {
	id, err := uuid.Parse(text)
	if err != nil {
		return uuid.Nil
	}
	return id
}

// admit finds the caller. A form that can't be read is reported only to one who has a key.
func (rt *Router) admit(route Route, r *Request) error {
	var formErr error
	if route.Form {
		r.form, formErr = r.readForm()
	}
	user, key := r.credentials(route.Dialect.Basic)
	caller, err := rt.Access.Authenticate(r.Context(), access.APIToken, key)
	if schema.CodeOf(err) == schema.CodeUnauthenticated || err == nil && !strings.EqualFold(user, caller.Name) {
		return errBadKey
	} else if err != nil {
		return err
	}
	r.Actor = caller.Actor
	_, err = rt.Access.Authorize(r.Context(), caller, access.Target{}, access.Edit)
	return cmp.Or(err, rt.Transfers.Enabled(), formErr)
}

func (r *Request) credentials(basic bool) (user, key string) {
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "ApiKey") {
		user, key, _ = strings.Cut(strings.TrimSpace(rest), ":")
		return user, key
	}
	if user, key, ok := r.BasicAuth(); ok && basic {
		return user, key
	}
	query := r.URL.Query()
	return cmp.Or(query.Get("username"), r.form.Get("username")), cmp.Or(query.Get("api_key"), r.form.Get("api_key"))
}

// readForm takes any body that isn't multipart to be URL-encoded, whatever type it declares.
func (r *Request) readForm() (url.Values, error) {
	body, err := r.ReadBody(maxBody)
	if err != nil {
		return nil, err
	}
	if kind, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "multipart/form-data" {
		form, err := multipart.NewReader(bytes.NewReader(body), parameters["boundary"]).ReadForm(maxBody)
		if err != nil {
			return nil, invalid("the multipart form can't be read: %s", err)
		}
		return form.Value, nil
	}
	// Go refuses a bare semicolon, which to Archivematica is only text.
	form, err := url.ParseQuery(strings.ReplaceAll(string(body), ";", "%3B"))
	if err != nil {
		return form, invalid("the form can't be read, so URL-encode its values: %s", err)
	}
	return form, nil
}

// ReadBody returns a body of at most limit bytes.
func (r *Request) ReadBody(limit int64) ([]byte, error) { return io.ReadAll(r.Stream(limit)) }

// Stream returns the body. Its errors are problems of the sender's: a body past
// limit, one that breaks off, and one that stalls.
func (r *Request) Stream(limit int64) io.Reader {
	return &patientBody{r: r, body: http.MaxBytesReader(r.W, r.Body, limit), limit: limit}
}

type patientBody struct {
	r     *Request
	body  io.Reader
	limit int64
}

func (b *patientBody) Read(p []byte) (n int, err error) {
	control := http.NewResponseController(b.r.W)
	_ = control.SetReadDeadline(time.Now().Add(bodySilence)) // only a test's recorder has no deadlines
	if b.r.ContentLength <= b.limit {
		n, err = b.body.Read(p)
	}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge || b.r.ContentLength > b.limit:
		return n, schema.Refuse(schema.CodeBodyTooLarge, "the body is larger than the limit of %s", archive.FormatBytes(b.limit))
	case errors.Is(err, io.EOF):
		_ = control.SetReadDeadline(time.Time{}) // or it would end a request that waits for a long copy
	case err != nil:
		return n, schema.Refuse(schema.CodeBadRequest, "the body broke off: send it again")
	}
	return n, err
}

func (r *Request) idempotencyKey(item int) transfer.Key {
	return transfer.Key{Text: r.Header.Get("Idempotency-Key"), Item: item}
}

// decodeBase64 allows for a + that its sender didn't URL-encode.
func decodeBase64(text string) (string, error) {
	decoded, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(text, " ", "+"))
	return string(decoded), err
}

func invalid(format string, args ...any) error {
	return schema.Refuse(schema.CodeInvalidInput, format, args...)
}
