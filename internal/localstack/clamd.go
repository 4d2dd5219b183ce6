package localstack

import (
	"context"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// scanLimit is just under the 2 GiB that ClamAV can scan. What is unpacked from
// a file counts towards it, so it must be well above the largest file.
const scanLimit = "2000M"

// ClamdOptions configures StartClamd.
type ClamdOptions struct {
	// Dir holds the log.
	Dir string
	// Signatures is a folder of ClamAV signature files.
	Signatures string
	// Stock leaves ClamAV's limits and alerts as shipped, so that it answers OK
	// for content that it skipped. It is for testing that such a clamd is refused.
	Stock bool
	// MaxFileSize, in bytes, lowers the size beyond which a file is reported as
	// Heuristics.Limits.Exceeded. It is for tests.
	MaxFileSize int64
	// MaxStreamSize, in bytes, lowers the size beyond which INSTREAM is cut off
	// with an error. It is for tests.
	MaxStreamSize int64
	// NoCache has clamd scan a file again that it has passed before. It is for benchmarks.
	NoCache bool
}

// Clamd is a private ClamAV daemon on a Unix socket.
type Clamd struct {
	service
	opts    ClamdOptions
	scratch string // holds the socket, the settings, the signatures and the files being scanned
	copied  string // describes the signatures as they were last copied
}

// StartClamd starts clamd and waits until it has loaded its signatures. ctx
// bounds only the start.
func StartClamd(ctx context.Context, opts ClamdOptions) (*Clamd, error) {
	if !hasSignatures(opts.Signatures) {
		return nil, fmt.Errorf("start clamd: found no signature files (.cvd, .cld, .ndb, .hdb and the like) in %q: download them with freshclam", opts.Signatures)
	}
	c := &Clamd{opts: opts, scratch: scratchName()}
	c.service = service{name: "clamd", stopSignal: syscall.SIGKILL, prepare: c.command, ready: c.answers} // it has nothing to save
	if err := c.open(ctx, opts.Dir); err != nil {
		return nil, err
	}
	return c, nil
}

// Addr returns the path of clamd's socket.
func (c *Clamd) Addr() string { return filepath.Join(c.scratch, "clamd.sock") }

func (c *Clamd) command(_ context.Context, cmd *command) error {
	program, err := findProgram("the package clamav-daemon (clamav in Homebrew)", "clamd", "/usr/sbin/clamd", "/usr/local/sbin/clamd", "/opt/homebrew/sbin/clamd")
	if err != nil {
		return err
	}
	if cmd.account, err = serviceAccount("clamav"); err != nil {
		return err
	}
	if err := cmd.makeScratch(c.scratch, map[string]string{"clamd.conf": c.settings()}); err != nil {
		return err
	}
	if err := c.copySignatures(c.opts.Signatures); err != nil {
		return err
	}
	cmd.args = []string{program, "--config-file", filepath.Join(c.scratch, "clamd.conf")}
	return cmd.account.own(c.scratch)
}

func (c *Clamd) settings() string {
	settings := fmt.Sprintf(`Foreground yes
LocalSocket %s
LocalSocketMode 600
TemporaryDirectory %s
DatabaseDirectory %s
SelfCheck 0
MaxThreads %d
DisableCache %t
`, c.Addr(), c.scratch, filepath.Join(c.scratch, signaturesCopy), max(10, 2*runtime.NumCPU()), c.opts.NoCache)
	if c.opts.Stock {
		return settings
	}
	return settings + fmt.Sprintf(`AlertEncrypted yes
AlertExceedsMax yes
StreamMaxLength %s
MaxFileSize %s
MaxScanSize %[2]s
PCREMaxFileSize %[2]s
MaxFiles 100000
MaxScanTime 1800000
`, sizeLimit(c.opts.MaxStreamSize), sizeLimit(c.opts.MaxFileSize))
}

func sizeLimit(bytes int64) string {
	if bytes == 0 {
		return scanLimit
	}
	return strconv.FormatInt(bytes, 10)
}

func (c *Clamd) answers(ctx context.Context) bool { return c.ask(ctx, "PING") == "PONG\n" }

// ask returns clamd's reply, or "" if there is none at once.
func (c *Clamd) ask(ctx context.Context, command string) string {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", c.Addr())
	if err != nil {
		return ""
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_, _ = io.WriteString(conn, "n"+command+"\n")
	reply, _ := io.ReadAll(conn)
	return string(reply)
}
