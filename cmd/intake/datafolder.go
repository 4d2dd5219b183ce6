package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// clientEnvFile, in the data folder of `intake up`, holds the lines INTAKE_URL=,
// INTAKE_USER= and INTAKE_TOKEN= of the first admin.
const clientEnvFile = "client.env"

// defaultDataFolder is where `intake up` keeps everything without --data.
func defaultDataFolder() (string, error) {
	if base := os.Getenv("XDG_DATA_HOME"); base != "" {
		return filepath.Join(base, "intake"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("find the default data folder: %w", err)
	}
	return filepath.Join(home, ".local", "share", "intake"), nil
}
