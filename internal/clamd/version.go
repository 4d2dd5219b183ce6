package clamd

import (
	"context"
	"strings"
	"time"
)

const testOnlyNote = " (test signature only)"

// Version names the engine and its signatures, as in
// "ClamAV 1.4.2/27500/Mon Dec 30 09:00:00 2024". The part from the first slash
// is absent when only custom signatures are loaded.
func (c *Client) Version(ctx context.Context) (string, error) {
	testOnly := c.TestOnly() // before asking, since it is cleared once real signatures are loaded
	reply, err := c.ask(ctx, "VERSION")
	switch {
	case err != nil:
		return "", err
	case !strings.HasPrefix(reply, "ClamAV "):
		return "", c.notClamd(reply)
	case testOnly:
		return reply + testOnlyNote, nil
	}
	return reply, nil
}

// MarkTestOnly says whether this clamd catches no real malware, which it can't tell by itself.
func (c *Client) MarkTestOnly(testOnly bool) { c.testOnly.Store(testOnly) }

// TestOnly returns what MarkTestOnly was last told. c may be nil.
func (c *Client) TestOnly() bool { return c != nil && c.testOnly.Load() }

// SignatureDate returns when the signatures of a Version were built. clamd
// names no time zone, so the date may be off by some hours.
func SignatureDate(version string) (date time.Time, known bool) {
	date, err := time.ParseInLocation(time.ANSIC, version[strings.LastIndexByte(version, '/')+1:], time.Local)
	return date, err == nil
}
