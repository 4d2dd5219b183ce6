package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"

	"github.com/intake/intake/internal/pdfsniff"
)

// content is what one pass over a file learns, besides a verdict.
type content struct {
	sha256 string
	size   int64
	notPDF error // what the file looks like instead
}

// check is a writer that learns the content of the bytes on their way to clamd.
type check struct {
	digest hash.Hash
	size   int64
	head   []byte
}

func newCheck() *check { return &check{digest: sha256.New()} }

func (c *check) Write(p []byte) (int, error) {
	c.head = append(c.head, p[:min(len(p), pdfsniff.HeadBytes-len(c.head))]...)
	c.size += int64(len(p))
	return c.digest.Write(p)
}

func (c *check) content() content {
	return content{sha256: hex.EncodeToString(c.digest.Sum(nil)), size: c.size, notPDF: pdfsniff.Check(c.head)}
}
