package clamd

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/intake/intake/internal/samplepdf"
)

// ErrUnsafe marks a clamd that calls content clean without having scanned it.
var ErrUnsafe = errors.New("clamd passes files that it has not scanned")

// probeDepth is beyond the highest MaxRecursion that clamd accepts.
const probeDepth = 120

// Probe sends clamd files that it can't scan: an encrypted ZIP, an encrypted PDF
// and a deeply nested ZIP. If it calls any clean, as a stock clamd does, the
// error wraps ErrUnsafe and names the settings to change. An outage wraps
// ErrUnavailable.
func (c *Client) Probe(ctx context.Context) error {
	if err := c.Ping(ctx); err != nil {
		return err
	}
	var passed, settings []string
	for _, probe := range []struct {
		what, setting string
		build         func() ([]byte, error)
	}{
		{"an encrypted ZIP", `"AlertEncrypted yes"`, encryptedZIP},
		{"an encrypted PDF", `"AlertEncrypted yes"`, func() ([]byte, error) { return samplepdf.Encrypted(), nil }},
		{fmt.Sprintf("a ZIP nested %d deep", probeDepth), `"AlertExceedsMax yes"`, nestedZIP},
	} {
		file, err := probe.build()
		if err != nil {
			return fmt.Errorf("build %s: %w", probe.what, err)
		}
		verdict, err := c.Scan(ctx, bytes.NewReader(file))
		if err != nil {
			return err
		}
		if verdict.Clean() {
			passed, settings = append(passed, probe.what), append(settings, probe.setting)
		}
	}
	if len(passed) == 0 {
		return nil
	}
	return fmt.Errorf("%w: the one at %s called %s clean. In clamd.conf set %s, leave ScanArchive and ScanPDF on, "+
		"and set StreamMaxLength, MaxFileSize and MaxScanSize to one size above the largest file; then restart clamd",
		ErrUnsafe, c.address, strings.Join(passed, " and "), strings.Join(slices.Compact(settings), " and "))
}

// encryptedZIP holds random bytes marked as encrypted, which is all that a
// reader without the password can tell of real ones.
func encryptedZIP() ([]byte, error) {
	const encryptedFlag = 1
	return zipOf("secret.txt", encryptedFlag, []byte(rand.Text()+rand.Text()))
}

func nestedZIP() (file []byte, err error) {
	file = []byte(rand.Text())
	for i := 0; i < probeDepth && err == nil; i++ {
		file, err = zipOf("inner.zip", 0, file)
	}
	return file, err
}

func zipOf(name string, flags uint16, content []byte) ([]byte, error) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	entry, err := archive.CreateRaw(&zip.FileHeader{
		Name:               name,
		Flags:              flags,
		CRC32:              crc32.ChecksumIEEE(content),
		CompressedSize64:   uint64(len(content)),
		UncompressedSize64: uint64(len(content)),
	})
	if err != nil {
		return nil, err
	}
	_, err = entry.Write(content)
	err = errors.Join(err, archive.Close())
	return file.Bytes(), err
}
