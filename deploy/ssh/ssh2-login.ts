import ssh2, {
  type AnyAuthMethod,
  type IdentityCallback,
  type ParsedKey,
  type Prompt,
  type SignCallback,
  type SigningRequestOptions,
} from "ssh2";
import { AnimaError } from "../../domain/errors.ts";
import { plainText } from "../../domain/text.ts";
import { type Question, type Signer, signers, TRIES } from "./ssh2-keys.ts";
import type { SshSettings } from "./ssh2-settings.ts";
import type { Ask } from "./transport.ts";

/** The server's reply to an attempt that did not finish the login. `partial`: it was right, and more is needed. */
export interface Refusal {
  offered: string[];
  partial: boolean;
}

/** ssh2 lets only an agent sign later, as a key that waits for its passphrase must. */
class OneKeyAgent extends ssh2.BaseAgent<ParsedKey> {
  signed = false;
  readonly #signer: Signer;

  constructor(signer: Signer) {
    super();
    this.#signer = signer;
  }

  getIdentities(done: IdentityCallback<ParsedKey>): void {
    done(null, [this.#signer.key]);
  }

  sign(_key: ParsedKey, data: Buffer, options: SigningRequestOptions | SignCallback, done?: SignCallback): void {
    const reply = typeof options === "function" ? options : done;
    this.#signer.sign(data, typeof options === "function" ? {} : options).then(
      (signature) => {
        this.signed = true;
        reply?.(null, signature);
      },
      (error) => reply?.(error),
    );
  }
}

/** The attempts of one login: keys, then questions. It throws when none is left, and calls `fail` on a cancel. */
export async function* attempts(
  settings: SshSettings,
  ask: Ask,
  fail: (error: unknown) => void,
): AsyncGenerator<AnyAuthMethod, never, Refusal> {
  const { user: username } = settings;
  const account = `${username}@${settings.host}`;
  const question: Question = async (kind, text) => {
    try {
      const answer = await ask({ kind, text: plainText(text) });
      if (answer === null) throw new AnimaError("UNAUTHENTICATED", `The login to ${account} was cancelled.`);
      return answer;
    } catch (error) {
      fail(error);
      throw error;
    }
  };
  const keys = signers(settings, question);
  let { offered } = yield { type: "none", username };
  let interactive = true;
  let wrong = 0;
  while (wrong < TRIES) {
    const signer = offered.includes("publickey") ? (await keys.next()).value : undefined;
    if (signer) {
      const agent = new OneKeyAgent(signer);
      yield { type: "agent", username, agent };
      // ssh2 drops the server's reply to an agent's key, which may name a second factor, so ask again.
      if (agent.signed) ({ offered } = yield { type: "none", username });
      continue;
    }
    let notice = wrong ? "That was not accepted. " : "";
    let asked = false;
    let refusal: Refusal;
    if (interactive && offered.includes("keyboard-interactive")) {
      const answer = async (heading: string[], prompts: Prompt[]) => {
        const answers: string[] = [];
        for (const { prompt, echo } of prompts) {
          // The account comes first, so that a server cannot pose as a question from this machine.
          const text = [...heading, prompt.trim()].filter(Boolean).join("\n");
          answers.push(await question(echo ? "text" : "secret", `${notice}(${account}) ${text}`));
          notice = "";
        }
        return answers;
      };
      refusal = yield {
        type: "keyboard-interactive",
        username,
        prompt(name, instructions, _language, prompts, finish) {
          asked = true;
          answer([name, instructions], prompts).then(finish).catch(fail);
        },
      };
      // Some servers offer this method and have no questions behind it.
      interactive = asked;
    } else if (offered.includes("password")) {
      asked = true;
      const password = await question("secret", `${notice}Password for ${account}:`);
      refusal = yield { type: "password", username, password };
    } else break;
    ({ offered } = refusal);
    if (asked) wrong = refusal.partial ? 0 : wrong + 1;
  }
  const cause = wrong ? "the password or code was not accepted" : `it accepts ${offered.join(", ")}, and no key fits`;
  throw new AnimaError("UNAUTHENTICATED", `Permission denied for ${account}: ${plainText(cause)}.`);
}
