// Package tempfile makes temporary files that are gone once they are closed, even by a crash.
package tempfile

import (
	"errors"
	"os"
)

// New returns a file with no name. Where the system can't make one, it has a name
// for an instant, and a kill just then leaves it behind, empty.
func New() (*os.File, error) {
	if file, err := nameless(); err == nil {
		return file, nil
	}
	file, err := os.CreateTemp("", "intake-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
