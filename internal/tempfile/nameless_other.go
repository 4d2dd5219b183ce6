//go:build !linux

package tempfile

import (
	"errors"
	"os"
)

func nameless() (*os.File, error) { return nil, errors.ErrUnsupported }
