import type { Ask } from "../../deploy/ssh/transport.ts";
import type { SshVoice } from "../cli/ssh.ts";
import type { Controller } from "./controller.ts";
import type { Prompt } from "./prompts.ts";

/**
 * Speaks for SSH while the interface holds the terminal. A link drops at any time, so it asks nothing until the user
 * has chosen to connect: a draft in mid-word must not become a password, nor a password a message.
 */
export class TuiVoice implements SshVoice {
  /** The conversations of one connection follow each other. */
  controller: Controller | undefined;
  prompt: Prompt | undefined;
  ask: Ask | undefined;

  get loggingIn(): boolean {
    return this.ask !== undefined;
  }

  note(text: string): void {
    this.controller?.print(text);
  }

  offer(title: string, connect: () => Promise<unknown>): void {
    const run = async () => {
      this.ask = async ({ kind, text }) => {
        const question = kind === "host-key" ? `${text}\nType yes to trust this host.` : text;
        return (await this.controller?.ask(question, kind === "secret")) ?? null;
      };
      this.#show(undefined);
      try {
        await connect();
      } catch (error) {
        this.#show(prompt);
        throw error;
      } finally {
        this.ask = undefined;
      }
    };
    const prompt = { id: `ssh ${title}`, title, choices: [{ label: "Connect again", run }] };
    this.#show(prompt);
  }

  #show(prompt: Prompt | undefined): void {
    this.prompt = prompt;
    this.controller?.changed();
  }
}
