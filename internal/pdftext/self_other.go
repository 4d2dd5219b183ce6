//go:build !linux

package pdftext

import (
	"os"
	"os/exec"
)

// selfCommand runs this binary. The child ends when its input is closed.
func selfCommand(argument string) (*exec.Cmd, error) {
	path, err := os.Executable()
	return &exec.Cmd{Path: path, Args: []string{path, argument}}, err
}
