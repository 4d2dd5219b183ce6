import { navigate } from "../shell/router";
import { signIn } from "../shell/session";
import { Field, Form } from "../ui/Form";
import { Notice } from "../ui/Notice";
import { useTitle } from "../ui/Page";

export function SignInPage() {
  useTitle("Sign in");
  const submit = async (field: (name: string) => string) => {
    await signIn(field("token"));
    navigate(location.pathname, { replace: true });
  };
  return (
    <div class="solo stack">
      <p class="brand">
        <img src="/favicon.svg" alt="" width={32} height={32} />
        intake
      </p>
      <div class="card stack">
        <h1>Sign in</h1>
        {new URLSearchParams(location.search).get("sign-in") === "expired" && (
          <Notice tone="warn">That sign-in link has expired, or was used already. Sign in with a token instead.</Notice>
        )}
        <Form submit="Sign in" onSubmit={submit}>
          <Field label="Token" name="token" type="password" hint="An admin of your organisation can give you one." />
        </Form>
      </div>
      <p class="hint">
        Running it yourself? Open the link that <code>intake up</code> printed, or use the token in{" "}
        <code>client.env</code> in its data folder.
      </p>
    </div>
  );
}
