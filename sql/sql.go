// Package sql embeds the goose migrations. A released migration is never
// edited: a change to the schema is a new file.
package sql

import "embed"

// Migrations holds migrations/*.sql.
//
//go:embed migrations/*.sql
var Migrations embed.FS
