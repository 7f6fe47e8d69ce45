import { Button, Problem } from "../ui/controls.tsx";
import { t } from "./i18n.ts";
import { signIn } from "./sign-in.ts";

export function SignIn({ refused }: { refused?: boolean }) {
  return (
    <main className="sign-in">
      <form action={(form) => signIn(String(form.get("token")))}>
        <img src="/icon.svg" alt="" width={44} height={44} />
        <h1>{t("Sign in to Anima", "登录 Anima")}</h1>
        <p className="faint">
          {t(
            "Open the link that Anima printed when it started, or make a token on the Habitat:",
            "打开 Anima 启动时输出的链接，或在栖息地上创建令牌：",
          )}
        </p>
        <code>anima token create --role operator</code>
        <Problem
          error={
            refused &&
            t("The Habitat refused that token. It may have been revoked.", "栖息地拒绝了该令牌，它可能已被吊销。")
          }
        />
        <label className="field">
          {t("Token or link", "令牌或链接")}
          <input className="input" name="token" type="password" required autoComplete="off" />
        </label>
        <Button type="submit" look="primary">
          {t("Sign in", "登录")}
        </Button>
      </form>
    </main>
  );
}
