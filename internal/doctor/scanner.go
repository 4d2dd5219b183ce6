package doctor

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/internal/archive"
	"github.com/intake/intake/internal/clamd"
	"github.com/intake/intake/internal/samplepdf"
)

const (
	scannerRemedy    = "Start clamd, and check --clamd and that this account may use its socket."
	signaturesRemedy = "Run freshclam, and keep its service running: systemctl enable --now clamav-freshclam."
)

// Scanner checks that a clamd finds malware, owns up to what it can't scan, takes a
// file of size bytes, and has signatures no older than maxAge.
func Scanner(scanner *clamd.Client, size int64, maxAge time.Duration) Exam {
	const name subject = "clamd"
	return func(ctx context.Context) []schema.Check {
		quick, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		version, err := scanner.Version(quick)
		var verdict clamd.Verdict
		if err == nil {
			verdict, err = scanner.Scan(quick, bytes.NewReader(samplepdf.EICAR()))
		}
		switch {
		case err != nil:
			return []schema.Check{name.failed(err, scannerRemedy)}
		case verdict.Status != clamd.Infected:
			return []schema.Check{name.failed("it does not find the EICAR test file", signaturesRemedy)}
		}
		return []schema.Check{name.passed("%s finds the EICAR test file", version), limits(ctx, scanner, size), signatures("signatures", version, maxAge)}
	}
}

func limits(ctx context.Context, scanner *clamd.Client, size int64) schema.Check {
	const name subject = "clamd's limits"
	const remedy = "In clamd.conf set AlertEncrypted yes and AlertExceedsMax yes, and StreamMaxLength, MaxFileSize and MaxScanSize to 2000M. Then restart clamd."
	if err := scanner.Probe(ctx); errors.Is(err, clamd.ErrUnsafe) {
		return name.failed(err, remedy)
	} else if err != nil {
		return name.failed(err, scannerRemedy)
	}
	switch verdict, err := scanner.Scan(ctx, io.LimitReader(rand.Reader, size)); {
	case err != nil:
		return name.failed(err, scannerRemedy)
	case verdict.Malfunction:
		return name.failed(verdict.Reason, "Read clamd's log, and see that its TemporaryDirectory has room.")
	case !verdict.Clean():
		return name.failed(fmt.Sprintf("a file of %s would be refused: %s", archive.FormatBytes(size), verdict.Reason+verdict.Signature), remedy)
	}
	return name.passed("it scans a file of %s, and reports encrypted and overlarge ones", archive.FormatBytes(size))
}

func signatures(name subject, version string, maxAge time.Duration) schema.Check {
	date, known := clamd.SignatureDate(version)
	switch {
	case !known:
		return name.warned("ClamAV's official signatures aren't loaded, so most malware would pass", signaturesRemedy)
	case time.Since(date) > maxAge:
		return name.failed(fmt.Sprintf("they are from %s, %.0f days ago", date.Format(time.DateOnly), time.Since(date).Hours()/24), signaturesRemedy)
	}
	return name.passed("they are from %s", date.Format(time.DateOnly))
}
