package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/intake/intake/internal/server"
)

//go:generate sh -c "go run . reference > ../../docs/configuration.md && go run . openapi > ../../api/openapi.json"

type openAPICommand struct{}

func (openAPICommand) Run() error {
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	return out.Encode(server.Routes().OpenAPI())
}

// referenceCommand writes the configuration page from the flags themselves, so
// that the two can't disagree.
type referenceCommand struct{}

const referenceIntro = `<!-- Generated from the flags in cmd/intake by "make generate". Do not edit. -->

# Configuration

Every flag can be set by a variable instead: ` + "`--upload-lease` is `INTAKE_UPLOAD_LEASE`" + `. The flag wins.
Durations are written like ` + "`90s`, `20m` or `168h`. For the client commands, see `intake COMMAND --help`." + `
`

func (referenceCommand) Run() error {
	flags := map[string][]string{}
	for _, command := range newParser().Model.Children {
		for _, flag := range command.Flags {
			flags[command.Name] = append(flags[command.Name], flagRow(flag))
		}
	}
	var shared []string
	for _, row := range flags["serve"] {
		if slices.Contains(flags["up"], row) {
			shared = append(shared, row)
		}
	}
	own := func(command string) []string {
		return slices.DeleteFunc(flags[command], func(row string) bool { return slices.Contains(shared, row) })
	}

	page := referenceIntro
	for _, section := range []struct {
		title string
		rows  []string
	}{
		{"`intake up`", own("up")},
		{"`intake serve`", own("serve")},
		{"Both `up` and `serve`", shared},
		{"`intake agent`", flags["agent"]},
		{"`intake migrate`", flags["migrate"]},
		{"`intake bootstrap`", flags["bootstrap"]},
		{"`intake backup`", flags["backup"]},
	} {
		page += "\n## " + section.title + "\n\n| Flag | Default | Meaning |\n|---|---|---|\n" + strings.Join(section.rows, "")
	}
	_, err := fmt.Print(page)
	return err
}

func flagRow(flag *kong.Flag) string {
	value := ""
	if flag.Required {
		value = "required"
	} else if flag.Default != "" {
		value = "`" + flag.Default + "`"
	}
	return fmt.Sprintf("| `--%s` | %s | %s |\n", flag.Name, value, strings.ReplaceAll(flag.Help, "|", `\|`))
}
