import { api, call, type Schemas } from "../api/client";
import { usePages } from "../api/query";
import { dateTime, hasPassed } from "../format";
import { currentUser } from "../shell/session";
import { Button } from "../ui/Button";
import { FormDialog, useDialog } from "../ui/Dialog";
import { Empty } from "../ui/Empty";
import { Badge } from "../ui/Notice";
import { Page } from "../ui/Page";
import { type Column, PagedTable } from "../ui/Table";
import { NewTokenDialog } from "./NewTokenDialog";

type Token = Schemas["Token"];

export function TokensPage() {
  const tokens = usePages((cursor) => call(api.GET("/api/tokens", { params: { query: { cursor } } })), []);
  const [dialog, open] = useDialog();

  const add = () =>
    open((close) => (
      <NewTokenDialog
        user={currentUser()}
        onClose={() => {
          close();
          tokens.reload();
        }}
      />
    ));
  const revoke = ({ id, name, userName }: Token) => {
    const send = () => call(api.DELETE("/api/tokens/{token}", { params: { path: { token: id } } })).then(tokens.reload);
    open((close) => (
      <FormDialog title={`Revoke “${name}”?`} submit="Revoke token" danger onSubmit={send} onClose={close}>
        <p>
          Every program that uses this token of {userName}'s stops working, and every browser that signed in with it is
          signed out.
        </p>
      </FormDialog>
    ));
  };

  const columns: Column<Token>[] = [
    {
      heading: "Token",
      width: "2fr",
      cell: ({ name, expiresAt }) => (
        <>
          <strong>{name}</strong>
          {expiresAt && <span class="hint">Until {dateTime(expiresAt)}</span>}
        </>
      ),
    },
    { heading: "User", width: "1fr", cell: ({ userName }) => userName },
    { heading: "Created", width: "11rem", cell: ({ createdAt }) => <span class="muted">{dateTime(createdAt)}</span> },
    {
      heading: "Actions",
      width: "6rem",
      actions: true,
      cell: (token) =>
        token.revokedAt || hasPassed(token.expiresAt) ? (
          <Badge>{token.revokedAt ? "Revoked" : "Expired"}</Badge>
        ) : (
          <Button kind="quiet" label={`Revoke ${token.name} of ${token.userName}`} onClick={() => revoke(token)}>
            Revoke
          </Button>
        ),
    },
  ];

  return (
    <Page
      title="Tokens"
      about="A token signs in here, and lets the command line or a script act as its user."
      actions={
        <Button kind="primary" icon="plus" onClick={add}>
          New token
        </Button>
      }
    >
      <PagedTable label="Tokens" columns={columns} pages={tokens} empty={<Empty icon="key" title="No tokens yet" />} />
      {dialog}
    </Page>
  );
}
