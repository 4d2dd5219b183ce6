package db

import (
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// NoRow reports whether a query found nothing: for a transition, that its guard failed.
func NoRow(err error) bool { return errors.Is(err, pgx.ErrNoRows) }

// IgnoreNoRow drops the error of a transition that another has made needless.
func IgnoreNoRow(err error) error {
	if NoRow(err) {
		return nil
	}
	return err
}

// Violated returns the name of the constraint that refused a write, or "".
func Violated(err error) string {
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pg.ConstraintName
	}
	return ""
}

// BadText reports whether PostgreSQL refused a text for holding NUL or bytes that aren't UTF-8.
func BadText(err error) bool {
	pg, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (pg.Code == "22021" || pg.Code == "22P05")
}

// Unreachable reports whether err is an outage, rather than a refusal or a bug.
func Unreachable(err error) bool {
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Connection exceptions, insufficient resources, and shutdown or start-up.
		return strings.HasPrefix(pg.Code, "08") || strings.HasPrefix(pg.Code, "53") || strings.HasPrefix(pg.Code, "57P")
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[*net.OpError](err)
	return connecting || network || errors.Is(err, io.ErrUnexpectedEOF)
}
