package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/client"
)

// clientFlags are shared by every command that calls the API.
type clientFlags struct {
	URL   string `group:"Connection" help:"The server's address. Default: that of intake up, from client.env in its default data folder."`
	Token string `group:"Connection" help:"An API token. Prefer the variable, which other users can't see."`
	JSON  bool   `help:"Print the API's JSON on standard output."`
}

// connect returns a client. It makes no request.
func (f clientFlags) connect() (*client.Client, error) {
	address, token := f.URL, f.Token
	if address == "" || token == "" {
		local, err := readClientEnv()
		if err != nil {
			return nil, err
		}
		address = cmp.Or(address, local["INTAKE_URL"])
		// The saved token is for the saved server alone.
		if strings.TrimRight(address, "/") == strings.TrimRight(local["INTAKE_URL"], "/") {
			token = cmp.Or(token, local["INTAKE_TOKEN"])
		}
	}
	if address == "" {
		return nil, withStatus(exitRefused, errors.New("no server is named: start one with `intake up`, or set INTAKE_URL and INTAKE_TOKEN"))
	}
	c, err := client.New(address, token)
	if err != nil {
		return nil, withStatus(exitRefused, err)
	}
	if token == "" {
		return nil, withStatus(exitRefused, fmt.Errorf("there is no token for %s: set INTAKE_TOKEN", c.BaseURL()))
	}
	return c, nil
}

// readClientEnv returns the variables that `intake up` saved, or none if it never ran.
func readClientEnv() (map[string]string, error) {
	variables := map[string]string{}
	folder, err := defaultDataFolder()
	if err != nil {
		return variables, nil //nolint:nilerr // without a home there is no such file
	}
	data, err := os.ReadFile(filepath.Join(folder, clientEnvFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("find the local server: %w", err)
	}
	for line := range strings.Lines(string(data)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		variables[name] = value
	}
	return variables, nil
}

// projectFlags are shared by every command that works in one project.
type projectFlags struct {
	clientFlags
	Project string `required:"" help:"The project's name or id."`
}

func (f projectFlags) openProject(ctx context.Context) (*client.Client, schema.Project, error) {
	c, err := f.connect()
	if err != nil {
		return nil, schema.Project{}, err
	}
	project, err := c.FindProject(ctx, f.Project)
	return c, project, refuseUnknown(err, "intake projects list")
}

// openOrCreateProject is openProject, but creates a project whose name is new.
func (f projectFlags) openOrCreateProject(ctx context.Context) (*client.Client, schema.Project, error) {
	c, err := f.connect()
	if err != nil {
		return nil, schema.Project{}, err
	}
	project, err := c.EnsureProject(ctx, f.Project)
	return c, project, refuseUnknown(err, "intake projects list")
}

// searchFlags are shared by every command that works in one search.
type searchFlags struct {
	projectFlags
	Search string `required:"" help:"The search's name or id."`
}

func (f searchFlags) openSearch(ctx context.Context) (*client.Client, client.SearchRef, error) {
	c, project, err := f.openProject(ctx)
	if err != nil {
		return nil, client.SearchRef{}, err
	}
	search, err := c.FindSearch(ctx, project.ID, f.Search)
	return c, client.RefOf(search), refuseUnknown(err, f.inProject("intake searches list"))
}

// openOrCreateSearch is openSearch, but creates a project or a search whose name is new.
func (f searchFlags) openOrCreateSearch(ctx context.Context) (*client.Client, client.SearchRef, error) {
	c, project, err := f.openOrCreateProject(ctx)
	if err != nil {
		return nil, client.SearchRef{}, err
	}
	search, err := c.EnsureSearch(ctx, project.ID, f.Search)
	return c, client.RefOf(search), refuseUnknown(err, f.inProject("intake searches list"))
}

// inProject completes a command that is suggested to the user.
func (f projectFlags) inProject(command string) string {
	return command + " --project " + shellWord(f.Project)
}

// inSearch completes a command that is suggested to the user.
func (f searchFlags) inSearch(command string) string {
	return f.inProject(command) + " --search " + shellWord(f.Search)
}

// refuseUnknown makes a name that finds nothing a usage error, and says where the names are listed.
func refuseUnknown(err error, listCommand string) error {
	if schema.CodeOf(err) == schema.CodeNotFound {
		return withStatus(exitRefused, fmt.Errorf("%w (see %s)", err, listCommand))
	}
	return err
}
