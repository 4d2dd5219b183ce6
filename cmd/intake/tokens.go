package main

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
)

type tokensCommands struct {
	List   tokensListCommand   `cmd:"" help:"List your tokens, or as an admin, everyone's."`
	Create tokensCreateCommand `cmd:"" help:"Create a token, and print its secret."`
	Revoke tokensRevokeCommand `cmd:"" help:"Stop a token from working."`
}

type tokensListCommand struct{ clientFlags }

func (t *tokensListCommand) Run(ctx context.Context) error {
	c, err := t.connect()
	if err != nil {
		return err
	}
	return printAll(t.clientFlags, c.Tokens(ctx), "ID\tUSER\tNAME\tCREATED\tREVOKED", func(token schema.Token) []any {
		return []any{token.ID, token.UserName, token.Name, token.CreatedAt, token.RevokedAt}
	})
}

type tokensCreateCommand struct {
	Name string `arg:"" help:"What the token is for."`
	// Not --user, which INTAKE_USER in client.env would set.
	For string `placeholder:"USER" help:"Whose token it is, by name or id. Default: yours."`
	clientFlags
}

func (t *tokensCreateCommand) Run(ctx context.Context) error {
	c, err := t.connect()
	if err != nil {
		return err
	}
	request := schema.NewToken{Name: t.Name}
	if t.For != "" {
		user, err := findUser(ctx, c, t.For)
		if err != nil {
			return err
		}
		request.UserID = &user.ID
	}
	token, err := c.CreateToken(ctx, request)
	if err != nil {
		return err
	}
	return t.printSecret(token, token.Secret, fmt.Sprintf("Created token %s for %s. Its secret is shown only this once:", token.ID, token.UserName))
}

type tokensRevokeCommand struct {
	ID uuid.UUID `arg:"" help:"The token's id, from intake tokens list."`
	clientFlags
}

func (t *tokensRevokeCommand) Run(ctx context.Context) error {
	c, err := t.connect()
	if err != nil {
		return err
	}
	if err := c.RevokeToken(ctx, t.ID); err != nil {
		return refuseUnknown(err, "intake tokens list")
	}
	return t.printDone("Revoked token %s.", t.ID)
}
