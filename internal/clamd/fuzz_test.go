package clamd

import (
	"io"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzReply(f *testing.F) {
	for _, reply := range []string{
		"stream: OK", "stream: Eicar-Test-Signature FOUND", "stream: Heuristics.Encrypted.PDF FOUND", "stream: (null) FOUND", "stream: OK FOUND",
		"stream: Heuristics.Limits.Exceeded.MaxFiles FOUND", "INSTREAM size limit exceeded. ERROR", "stream: Can't parse data ERROR", "/tmp/a: Can't write ERROR",
	} {
		f.Add(reply + "\x00")
		f.Add(reply)
	}
	finding := regexp.MustCompile(`^stream: (.+) FOUND$`)
	f.Fuzz(func(t *testing.T, sent string) {
		ours, theirs := net.Pipe()
		defer ours.Close()
		go func() {
			_, _ = theirs.Write(nil) // which waits for the reading to begin
			_, _ = io.WriteString(theirs, sent)
			theirs.Close()
		}()
		var verdict Verdict
		reply, err := (&exchange{conn: ours}).reply(time.Minute)
		if err == nil {
			verdict = parseReply(reply)
			require.Contains(t, []Status{Clean, Infected, Encrypted, Unscannable}, verdict.Status)
		}
		require.Equal(t, strings.HasPrefix(sent, "stream: OK\x00"), verdict.Clean())
		require.Equal(t, verdict.Status == Encrypted || verdict.Status == Unscannable, verdict.Reason != "")
		if found := finding.FindStringSubmatch(reply); verdict.Status == Infected {
			require.Equal(t, []string{reply, verdict.Signature}, found)
		} else if found == nil {
			require.NotContains(t, verdict.Reason, "/", "a path of the scanner's")
		}
		text := verdict.Signature + verdict.Reason
		require.True(t, utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl), "%q", text)
	})
}
