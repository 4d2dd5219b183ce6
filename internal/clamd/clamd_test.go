package clamd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/intake/intake/internal/localstack"
	"github.com/intake/intake/internal/localstack/stacktest"
	"github.com/intake/intake/internal/samplepdf"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func scan(t *testing.T, c *Client, file []byte) Verdict {
	t.Helper()
	verdict, err := c.Scan(t.Context(), bytes.NewReader(file))
	require.NoError(t, err)
	return verdict
}

// impostor listens on TCP in clamd's place, and does to each connection what a
// sound clamd never would.
func impostor(t *testing.T, behave func(net.Conn)) *Client {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() { defer conn.Close(); behave(conn) }()
		}
	}()
	return New(listener.Addr().String())
}

// answering replies to the scan of an empty file.
func answering(reply string) func(net.Conn) {
	return func(conn net.Conn) {
		_, _ = io.CopyN(io.Discard, conn, int64(len("zINSTREAM\x00")+lengthBytes))
		_, _ = io.WriteString(conn, reply)
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

func TestVerdictsTellCleanInfectedAndUnreadFilesApart(t *testing.T) {
	c := New(stacktest.Clamd(t))
	require.Equal(t, Verdict{Status: Clean}, scan(t, c, samplepdf.Sized(1, 3*chunkBytes+7)))
	require.Equal(t, Verdict{Status: Clean}, scan(t, c, nil))
	require.Equal(t, Encrypted, scan(t, c, samplepdf.Encrypted()).Status)

	infected := scan(t, c, samplepdf.Infected())
	require.Equal(t, Infected, infected.Status)
	require.Contains(t, strings.ToLower(infected.Signature), "eicar")

	nested, err := nestedZIP()
	require.NoError(t, err)
	require.Equal(t, Unscannable, scan(t, c, nested).Status)
}

func TestLastBytesAreScannedWhenTheyComeWithTheEOF(t *testing.T) {
	verdict, err := New(stacktest.Clamd(t)).Scan(t.Context(), iotest.DataErrReader(bytes.NewReader(samplepdf.EICAR())))
	require.NoError(t, err)
	require.Equal(t, Infected, verdict.Status)
}

func TestFilePastALimitIsUnscannableAndNoOutage(t *testing.T) {
	c := New(stacktest.OwnClamd(t, localstack.ClamdOptions{MaxFileSize: 1 << 20, MaxStreamSize: 4 << 20}).Addr())
	overFile := scan(t, c, samplepdf.Sized(1, 2<<20))
	require.Equal(t, Unscannable, overFile.Status)
	require.Contains(t, overFile.Reason, "Heuristics.Limits.Exceeded")

	endless, err := c.Scan(t.Context(), zeros{})
	require.NoError(t, err)
	require.Equal(t, Unscannable, endless.Status)
	require.Contains(t, endless.Reason, "StreamMaxLength")
}

func TestProbeAcceptsOnlyAClamdThatOwnsUpToWhatItSkips(t *testing.T) {
	require.NoError(t, New(stacktest.Clamd(t)).Probe(t.Context()))

	err := New(stacktest.OwnClamd(t, localstack.ClamdOptions{Stock: true}).Addr()).Probe(t.Context())
	require.ErrorIs(t, err, ErrUnsafe)
	for _, named := range []string{"an encrypted ZIP", "an encrypted PDF", "nested 120 deep", "AlertEncrypted yes", "AlertExceedsMax yes"} {
		require.ErrorContains(t, err, named)
	}
}

func TestVersionNamesTheEngine(t *testing.T) {
	version, err := New(stacktest.Clamd(t)).Version(t.Context())
	require.NoError(t, err)
	require.Regexp(t, `^ClamAV \d+\.\d+`, version)
}

func TestFailingReaderIsNeitherAVerdictNorAnOutage(t *testing.T) {
	for _, broken := range []error{errors.New("disk on fire"), io.ErrUnexpectedEOF, fmt.Errorf("download: %w", io.EOF)} {
		verdict, err := New(stacktest.Clamd(t)).Scan(t.Context(), io.MultiReader(strings.NewReader("%PDF-"), iotest.ErrReader(broken)))
		require.ErrorIs(t, err, broken)
		require.NotErrorIs(t, err, ErrUnavailable)
		require.False(t, verdict.Clean())
	}
}

func TestAbsentClamdIsAnOutage(t *testing.T) {
	c := New(filepath.Join(t.TempDir(), "none"))
	_, err := c.Scan(t.Context(), zeros{})
	require.ErrorIs(t, err, ErrUnavailable)
	require.ErrorIs(t, c.Ping(t.Context()), ErrUnavailable)
	require.ErrorIs(t, c.Probe(t.Context()), ErrUnavailable)
}

func TestClamdThatHangsTimesOut(t *testing.T) {
	c := impostor(t, func(net.Conn) { <-t.Context().Done() })
	c.patience = 100 * time.Millisecond
	for _, file := range []io.Reader{strings.NewReader("awaits the reply"), zeros{}} {
		_, err := c.Scan(t.Context(), file)
		require.ErrorIs(t, err, ErrUnavailable)
		require.ErrorContains(t, err, "stopped responding")
	}
	require.ErrorIs(t, c.Ping(t.Context()), ErrUnavailable)
}

func TestCancellingEndsAScanAndIsNoOutage(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := impostor(t, func(net.Conn) { cancel(); <-t.Context().Done() }).Scan(ctx, zeros{})
	require.ErrorIs(t, err, context.Canceled)
	require.NotErrorIs(t, err, ErrUnavailable)
}

func TestReplyThatIsCutShortOrTooEarlyIsAnOutage(t *testing.T) {
	for _, reply := range []string{"", "stream: OK", idleTimeoutReply + "\x00"} {
		_, err := impostor(t, answering(reply)).Scan(t.Context(), strings.NewReader(""))
		require.ErrorIs(t, err, ErrUnavailable, "%q", reply)
	}
	_, err := impostor(t, answering("stream: OK\x00")).Scan(t.Context(), zeros{})
	require.ErrorIs(t, err, ErrUnavailable, "an OK for part of a file")
}

func TestOnlyAPlainOKIsClean(t *testing.T) {
	for reply, want := range map[string]Status{
		"stream: OK":                         Clean,
		"stream: Win.Test.EICAR_HDB-1 FOUND": Infected,
		"stream: OK FOUND":                   Infected,
		"stream: Heuristics.PDF.ObfuscatedNameObject FOUND":    Infected,
		"stream: Heuristics.Encrypted.PDF FOUND":               Encrypted,
		"stream: Heuristics.Limits.Exceeded.MaxScanTime FOUND": Unscannable,
		"stream: (null) FOUND":                                 Unscannable,
		"stream:  FOUND":                                       Unscannable,
		"stream: Can't allocate memory ERROR":                  Unscannable,
		"/var/tmp/clamav-1: Can't open file ERROR":             Unscannable,
		"stream: Evil FOUND\nstream: OK":                       Unscannable,
		"stream: OK ":                                          Unscannable,
		"OK":                                                   Unscannable,
		"UNKNOWN COMMAND":                                      Unscannable,
		"":                                                     Unscannable,
		strings.Repeat("x", maxReplyBytes):                     Unscannable,
	} {
		verdict := parseReply(reply)
		require.Equal(t, want, verdict.Status, "%q", reply)
		require.NotContains(t, verdict.Reason, "/var")
	}
	require.Equal(t, Unscannable, scan(t, impostor(t, answering("all is well\x00")), nil).Status)
}

func TestAFaultOfTheScannerIsToldFromOneOfTheFile(t *testing.T) {
	for reply, want := range map[string]bool{
		"INSTREAM size limit exceeded. ERROR":                  false,
		"stream: Heuristics.Limits.Exceeded.MaxScanTime FOUND": false,
		"stream: Can't parse data ERROR":                       false,
		"stream: Can't allocate memory ERROR":                  true,
		"Error writing to temporary file ERROR":                true,
		"UNKNOWN COMMAND":                                      true,
	} {
		require.Equal(t, want, parseReply(reply).Malfunction, reply)
	}
}

func TestAnotherServiceIsNotTakenForClamd(t *testing.T) {
	c := impostor(t, func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 100))
		_, _ = io.WriteString(conn, "hello\x00")
	})
	require.ErrorContains(t, c.Probe(t.Context()), "is that the address of clamd?")
	_, err := c.Version(t.Context())
	require.ErrorContains(t, err, "is that the address of clamd?")
}
