package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"

	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/broker"
	"github.com/intake/intake/internal/clamd"
	"github.com/intake/intake/internal/objectstore"
	"github.com/intake/intake/internal/server"
)

type serverCommands struct {
	Up        upCommand        `cmd:"" help:"Run everything on this machine, with no configuration."`
	Serve     serveCommand     `cmd:"" help:"Run the API, the web app and the jobs. Run any number."`
	Migrate   migrateCommand   `cmd:"" help:"Create or upgrade the database schema."`
	Bootstrap bootstrapCommand `cmd:"" help:"Get a first admin's token from the database."`
	OpenAPI   openAPICommand   `cmd:"" name:"openapi" hidden:"" help:"Print the OpenAPI document."`
	Reference referenceCommand `cmd:"" hidden:"" help:"Print docs/configuration.md."`
}

// httpFlags say where a server listens, and how it is reached.
type httpFlags struct {
	Listen    string `default:"127.0.0.1:8080" help:"The address to listen on."`
	PublicURL string `name:"public-url" placeholder:"URL" help:"The address by which users reach the server, for links and cookies. Default: that of --listen."`
}

// listen opens the port, and works out the public address.
func (f httpFlags) listen(ctx context.Context) (net.Listener, *url.URL, error) {
	public, err := url.Parse(f.PublicURL)
	if f.PublicURL != "" && (err != nil || public.Scheme != "http" && public.Scheme != "https" || public.Host == "" || len(public.Path) > 1) {
		return nil, nil, withStatus(exitRefused, errors.New("--public-url must be a scheme and a host, such as https://intake.example.org"))
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.Listen)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: choose another address with --listen", err)
	}
	if f.PublicURL == "" {
		public = localURL(listener)
	}
	public.Path = ""
	return listener, public, nil
}

// localURL is how this machine reaches a listener.
func localURL(listener net.Listener) *url.URL {
	address := listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		return &url.URL{Scheme: "http", Host: "127.0.0.1:" + strconv.Itoa(address.Port)}
	}
	return &url.URL{Scheme: "http", Host: address.String()}
}

type serveCommand struct {
	httpFlags
	DatabaseURL string `name:"database-url" required:"" placeholder:"URL" help:"PostgreSQL, as the role intake_server or a member of it."`
	AMQPURL     string `name:"amqp-url" required:"" placeholder:"URL" help:"The RabbitMQ that the agents use."`
	Files       string `type:"existingdir" placeholder:"DIR" help:"The agents' output folder, to serve at /files/. It may be mounted read-only. Without it, give --pdf-base-url."`
	SharedDir   string `type:"path" placeholder:"DIR" help:"The folder for transfers, the same on every server. Without it, transfers are off."`
	Clamd       string `placeholder:"ADDR" help:"The clamd that scans documents and transfers, as host:port or a socket's path. Folder uploads are scanned by the agents'."`
	CacheDir    string `type:"path" placeholder:"DIR" help:"Where to keep what can be made again, such as the compiled PDF reader. Default: intake in the user's cache folder."`

	Bucket         string `name:"s3-bucket" env:"INTAKE_S3_BUCKET" required:"" placeholder:"NAME" group:"Object store" help:"An existing bucket, for staged uploads, reports and documents."`
	Region         string `name:"s3-region" env:"INTAKE_S3_REGION" default:"us-east-1" group:"Object store" help:"The bucket's region."`
	Endpoint       string `name:"s3-endpoint" env:"INTAKE_S3_ENDPOINT" placeholder:"URL" group:"Object store" help:"The address of an S3-compatible store. Default: Amazon S3."`
	PublicEndpoint string `name:"s3-public-endpoint" env:"INTAKE_S3_PUBLIC_ENDPOINT" placeholder:"URL" group:"Object store" help:"The store's address for clients and agents, if it differs from the server's."`
	AccessKey      string `name:"s3-access-key" env:"INTAKE_S3_ACCESS_KEY" placeholder:"ID" group:"Object store" help:"An access key. Default: the AWS SDK's usual credentials."`
	SecretKey      string `name:"s3-secret-key" env:"INTAKE_S3_SECRET_KEY" placeholder:"SECRET" group:"Object store" help:"Its secret. Prefer the variable, which other users can't see."`

	server.Settings
	logFlags
}

func (c *serveCommand) Run(ctx context.Context) error {
	listener, public, err := c.listen(ctx)
	if err != nil {
		return err
	}
	defer listener.Close()
	on := server.Deployment{FilesDir: c.Files, SharedDir: c.SharedDir, CacheDir: c.cacheDir(), PublicURL: public, Version: version(), Log: c.logger()}
	if c.Clamd != "" {
		on.Scanner = clamd.New(c.Clamd)
	}
	if on.DB, err = db.Open(ctx, c.DatabaseURL); err != nil {
		return fmt.Errorf("--database-url: %w", err)
	}
	defer on.DB.Close()
	on.Store, err = objectstore.New(ctx, objectstore.Config{
		Bucket: c.Bucket, Region: c.Region, Endpoint: c.Endpoint, PublicEndpoint: c.PublicEndpoint, AccessKey: c.AccessKey, SecretKey: c.SecretKey,
	})
	if err != nil {
		return fmt.Errorf("--s3-endpoint: %w", err)
	}
	transport, err := broker.Dial(ctx, c.AMQPURL, on.Log)
	if err != nil {
		return fmt.Errorf("--amqp-url: %w", err)
	}
	defer transport.Close()
	on.Broker = transport

	assembled, err := server.New(ctx, c.Settings, on)
	if err != nil {
		return err
	}
	// Only the web app needs this, and an operator may have set it already.
	if err := on.Store.AllowBrowsers(ctx, []string{public.String()}); err != nil && !errors.Is(err, objectstore.ErrUnsupported) {
		on.Log.Warn("could not set the bucket's CORS rule, which browsers need to send files", "error", err)
	}
	on.Log.Info("serving", "listen", listener.Addr().String(), "url", public.String())
	return assembled.Run(ctx, listener)
}

func (c *serveCommand) cacheDir() string {
	if base, err := os.UserCacheDir(); err == nil {
		return cmp.Or(c.CacheDir, filepath.Join(base, "intake"))
	}
	return c.CacheDir
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "unknown"
}
