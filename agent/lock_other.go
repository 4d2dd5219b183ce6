//go:build !unix

package agent

import (
	"errors"
	"os"
)

// lockFile fails, and so the agent doesn't start. The rest of the binary, such
// as its client, still builds.
func lockFile(*os.File, bool) error {
	return errors.New("the agent runs only on Unix systems: mount the share on one")
}
