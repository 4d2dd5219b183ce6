package main

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"

	"golang.org/x/sync/errgroup"

	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/clamd"
	"github.com/intake/intake/internal/localstack"
	"github.com/intake/intake/internal/objectstore"
)

// child is a private service.
type child interface {
	Done() <-chan struct{}
	Err() error
	Stop()
}

// localServices are what `intake up` starts, and its connections to them.
type localServices struct {
	db      *db.DB
	store   *objectstore.Store
	scanner *clamd.Client

	postgres, gateway, clamd child
}

// chooseSignatures returns the folder for a private clamd, and whether it holds
// only the test signature. With --clamd there is no such folder.
func (c *upCommand) chooseSignatures(folder *dataFolder) (dir string, testOnly bool, err error) {
	if c.Clamd != "" || c.Signatures != "" {
		return c.Signatures, false, nil
	}
	if system, ok := localstack.SystemSignatures(); ok {
		return system, false, nil
	}
	if !c.Demo {
		return "", false, errors.New("there are no ClamAV signatures, so nothing could be scanned: " +
			"get them with `sudo freshclam`, name a folder of them with --signatures, or try intake without them with --demo")
	}
	dir = folder.join("test-signatures")
	return dir, true, localstack.WriteTestSignatures(dir)
}

// startServices starts PostgreSQL, the S3 gateway and, unless clamdAddr names
// one, a clamd, side by side.
func startServices(ctx context.Context, folder *dataFolder, clamdAddr, signatures string) (*localServices, error) {
	s := &localServices{}
	group, starting := errgroup.WithContext(ctx)
	group.Go(func() error {
		postgres, err := localstack.StartPostgres(starting, localstack.PostgresOptions{Dir: folder.join("postgres")})
		if err != nil {
			return err
		}
		s.postgres = postgres
		s.db, err = migrateAndOpen(starting, postgres.URL("postgres"))
		return err
	})
	group.Go(func() error {
		gateway, err := localstack.StartGateway(starting, localstack.GatewayOptions{Dir: folder.join("s3")})
		if err != nil {
			return err
		}
		s.gateway = gateway
		s.store, err = objectstore.New(starting, gateway.Config())
		return err
	})
	group.Go(func() error {
		if clamdAddr == "" {
			private, err := localstack.StartClamd(starting, localstack.ClamdOptions{Dir: folder.join("clamd"), Signatures: signatures})
			if err != nil {
				return err
			}
			s.clamd, clamdAddr = private, private.Addr()
		}
		s.scanner = clamd.New(clamdAddr)
		return nil
	})
	if err := group.Wait(); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

// migrateAndOpen connects as the server's role, whose password is new at each start and kept nowhere.
func migrateAndOpen(ctx context.Context, ownerURL string) (*db.DB, error) {
	password := rand.Text()
	if _, err := db.Migrate(ctx, ownerURL, password); err != nil {
		return nil, err
	}
	// The data folder's lock shows that the last run has gone, and its gateway with it.
	if err := db.ReleaseCrashedWork(ctx, ownerURL); err != nil {
		return nil, err
	}
	asServer, err := url.Parse(ownerURL)
	if err != nil {
		return nil, err
	}
	asServer.User = url.UserPassword(db.ServerRole, password)
	return db.Open(ctx, asServer.String())
}

// watch returns when ctx ends, or with the reason if a service dies first.
func (s *localServices) watch(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, service := range s.children() {
		group.Go(func() error {
			select {
			case <-service.Done():
				return service.Err()
			case <-ctx.Done():
				return nil
			}
		})
	}
	return group.Wait()
}

func (s *localServices) stop() {
	if s.db != nil {
		s.db.Close()
	}
	for _, service := range s.children() {
		service.Stop()
	}
}

func (s *localServices) children() (started []child) {
	for _, service := range []child{s.postgres, s.gateway, s.clamd} {
		if service != nil {
			started = append(started, service)
		}
	}
	return started
}
