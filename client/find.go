package client

import (
	"context"
	"net/url"
	"strings"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
)

// find looks an item of the list at path up by id, then by name, since a name may look like an id.
func find[T any](ctx context.Context, c *Client, path, kind, nameOrID string, byID func(uuid.UUID) (T, error)) (item T, err error) {
	if id, err := uuid.Parse(nameOrID); err == nil {
		if item, err := byID(id); schema.CodeOf(err) != schema.CodeNotFound {
			return item, err
		}
	}
	// An empty name would filter nothing, and so find the first item.
	if name := strings.TrimSpace(nameOrID); name != "" {
		for item, err := range list[T](ctx, c, path, url.Values{"name": {name}}) {
			return item, err
		}
	}
	return item, notFound(kind, nameOrID)
}

func notFound(kind, nameOrID string) error {
	return schema.Refuse(schema.CodeNotFound, "there is no %s %q that you can see", kind, nameOrID)
}

// ensure finds an item or creates it, even while another client does the same.
// An id that names nothing is a mistake, not a new name.
func ensure[T any](nameOrID string, find, create func() (T, error)) (T, error) {
	item, err := find()
	if schema.CodeOf(err) != schema.CodeNotFound || uuid.Validate(nameOrID) == nil {
		return item, err
	}
	item, err = create()
	if schema.CodeOf(err) == schema.CodeNameTaken {
		if item, err := find(); err == nil {
			return item, nil
		}
	}
	return item, err
}
