import { type Diagnostic, pathOf, published, pulled, tsDiagnostics } from "./answers.ts";
import { type Connection, uriOf } from "./connection.ts";
import { languageOf } from "./definitions.ts";
import { CHANGE, type DiskChange } from "./disk.ts";
import { readSource, type Source } from "./source.ts";

interface Document {
  source: Source;
  version: number;
  /** The `epoch` at which it was sent. */
  sentAt: number;
  /** Versions sent since the last publication. */
  unanswered: number;
  pushed?: Diagnostic[];
  known?: { epoch: number; diagnostics: Diagnostic[] };
}

export const OPEN_DOCUMENTS = 30;
const TSSERVER = "typescript.tsserverRequest";
const PUSH_MS = 10_000;
/** A server that names no version may publish in instalments. */
const INSTALMENT_MS = 200;

/** What one running server has been told of the workspace, and its diagnostics for exactly that. */
export class Session {
  /** The least recently used comes first. */
  readonly #documents = new Map<string, Document>();
  /** Counts changes to any file, since each can alter the diagnostics of all. */
  #epoch = 0;
  #version = 0;
  #namesVersions = false;

  constructor(readonly connection: Connection) {
    connection.onDiagnostics = (params) => {
      const { data } = published.safeParse(params);
      const document = data && this.#documents.get(pathOf(data.uri) ?? "");
      if (!document) return;
      this.#namesVersions ||= data.version != null;
      // Without a version, a publication is known to be about this text only when no other was waiting for one.
      const current = this.#namesVersions ? data.version === document.version : document.unanswered <= 1;
      document.unanswered = Math.max(0, document.unanswered - 1);
      if (current) document.pushed = data.diagnostics;
    };
  }

  /** It publishes without versions, and not at all when nothing changed, so tsserver is asked directly. */
  get #isTypeScript(): boolean {
    return !!this.connection.capabilities.executeCommandProvider?.commands.includes(TSSERVER);
  }

  /** Whether diagnostics can be asked for, rather than awaited. */
  get answers(): boolean {
    const { capabilities, registered } = this.connection;
    return this.#isTypeScript || !!capabilities.diagnosticProvider || registered.has("textDocument/diagnostic");
  }

  sourceOf(path: string): Source | undefined {
    return this.#documents.get(path)?.source;
  }

  /** Has the server see this text, or close the file. */
  show(path: string, source: Source | undefined): void {
    const old = this.#documents.get(path);
    if (old?.source.text !== source?.text) this.#epoch++;
    if (!source) {
      this.#close(path);
    } else if (old?.source.text === source.text) {
      this.#documents.delete(path);
      this.#documents.set(path, old);
    } else this.#send(path, source);
  }

  async open(path: string): Promise<Source | undefined> {
    const source = languageOf(this.connection.server, path) ? await readSource(path) : undefined;
    this.show(path, source);
    return source;
  }

  #send(path: string, source: Source): void {
    const old = this.#documents.get(path);
    const textDocument = { uri: uriOf(path), version: ++this.#version };
    const text = source.forServer;
    if (old) this.connection.notify("textDocument/didChange", { textDocument, contentChanges: [{ text }] });
    else {
      const languageId = languageOf(this.connection.server, path);
      this.connection.notify("textDocument/didOpen", { textDocument: { ...textDocument, languageId, text } });
    }
    this.#documents.delete(path);
    const unanswered = (old?.unanswered ?? 0) + 1;
    this.#documents.set(path, { source, version: this.#version, sentAt: this.#epoch, unanswered });
  }

  #close(path: string): void {
    if (!this.#documents.delete(path)) return;
    this.connection.notify("textDocument/didClose", { textDocument: { uri: uriOf(path) } });
  }

  /** Brings the server up to date with the disk, apart from the text of the `held` files. */
  async catchUp(changes: DiskChange[], held: ReadonlySet<string>): Promise<void> {
    for (const path of [...this.#documents.keys()].slice(0, -OPEN_DOCUMENTS)) this.show(path, undefined);
    const unseen = changes.filter(({ path, type }) => type !== CHANGE.changed || !this.#documents.has(path));
    // Servers take their time over a watcher's news, but an open file counts at once.
    for (const path of new Set([...this.#documents.keys(), ...changes.map((change) => change.path)])) {
      if (!held.has(path)) await this.open(path);
    }
    if (changes.length === 0) return;
    const told = changes.map(({ path, type }) => ({ uri: uriOf(path), type }));
    this.connection.notify("workspace/didChangeWatchedFiles", { changes: told });
    if (unseen.length > 0) this.#epoch++;
    if (this.#isTypeScript && changes.some(({ type }) => type !== CHANGE.changed)) {
      // Older tsservers never answer this, and the language server passes it on, then fails, when told not to wait.
      await this.#tsserver("reloadProjects", {}, { expectsResult: false }).catch(() => {});
    }
  }

  #tsserver(...parts: [command: string, args: object, config?: object]): Promise<unknown> {
    return this.connection.request("workspace/executeCommand", { command: TSSERVER, arguments: parts });
  }

  /** The errors and warnings of an open file as everything is now, or `undefined` if the server does not say. */
  async diagnose(path: string): Promise<Diagnostic[] | undefined> {
    const known = this.#documents.get(path)?.known;
    if (known?.epoch === this.#epoch) return known.diagnostics;
    const all = this.answers ? await this.#pull(path) : await this.#awaitPush(path);
    const diagnostics = all?.filter(({ severity }) => (severity ?? 1) <= 2);
    const document = this.#documents.get(path);
    if (document && diagnostics) document.known = { epoch: this.#epoch, diagnostics };
    return diagnostics;
  }

  async #pull(path: string): Promise<Diagnostic[]> {
    const uri = uriOf(path);
    if (!this.#isTypeScript) {
      return pulled.parse(await this.connection.request("textDocument/diagnostic", { textDocument: { uri } })).items;
    }
    const kinds = ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"];
    const answers = await Promise.all(kinds.map((kind) => this.#tsserver(kind, { file: uri })));
    return answers.flatMap((answer) => tsDiagnostics.parse(answer).body);
  }

  async #awaitPush(path: string): Promise<Diagnostic[] | undefined> {
    const old = this.#documents.get(path);
    if (!old) return undefined;
    if (old.sentAt !== this.#epoch) {
      // clangd says nothing about a change to the same text. Closing is answered by an empty list with no version.
      if (this.#namesVersions) this.#close(path);
      this.#send(path, old.source);
    }
    const pushed = () => this.#documents.get(path)?.pushed;
    await this.connection.until(() => this.answers || !!pushed(), PUSH_MS);
    if (this.answers) return this.#pull(path);
    for (let seen: unknown; !this.#namesVersions && seen !== pushed();) {
      seen = pushed();
      await this.connection.until(() => seen !== pushed(), INSTALMENT_MS);
    }
    return pushed();
  }
}
