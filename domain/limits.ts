const KiB = 1024;
const MiB = 1024 * KiB;

/** Every size past which Anima refuses or cuts. The docs state each where they cover its subject. */
export const LIMITS = {
  /** Of each kind, in the preview of a worktree's removal. */
  worktreeLossesListed: 200,
  /** One user message, as JSON. */
  messageBytes: 512 * KiB,
  /** One image. Anthropic takes 5 MB of base64, and 2000 pixels a side once a request has more than 20 images. */
  imageBytes: 3 * MiB,
  imageSide: 2000,
  messageImages: 8,
  /** All images that a request would carry: Anthropic takes 100, and Google a request of 20 MB. */
  historyImages: 100,
  historyImageBytes: 12 * MiB,
  /** The arguments of all tool calls in one model answer, as JSON. */
  toolArgumentBytes: 768 * KiB,
  /** What one tool call returns to the model. */
  toolOutputBytes: 50 * KiB,
  toolOutputLines: 2000,
  /** Live output that one command may add to the log. */
  liveOutputBytes: 256 * KiB,
  /** The diffs kept for display with one tool call. */
  diffBytes: 64 * KiB,
  /** A file that the edit tools will change. Reading and searching have no size limit. */
  editedFileBytes: 10 * MiB,
  /** The always-on rules in a system prompt, and its list of the other rules. */
  alwaysRulesBytes: 64 * KiB,
  ruleCatalogueBytes: 16 * KiB,
  /** One rule, skill, agent, command or configuration file of a project. */
  assetBytes: 256 * KiB,
  /** The files and folders looked at in one folder of assets, and one list of the project context, as JSON. */
  assetEntries: 2000,
  assetListBytes: 96 * KiB,
  /** The scoped rules that arrive with one tool call. */
  attachedRulesBytes: 64 * KiB,
  /** Language servers on one outpost, one file given to a server, and the files looked at for changes. */
  languageServers: 8,
  languageFileBytes: 2 * MiB,
  languageWatchedFiles: 50_000,
  languageRequestSeconds: 60,
  /** The new problems listed after an edit. */
  editDiagnostics: 20,
  /** The record of a rename must fit one append. */
  renamedFiles: 150,
  /** The MCP servers of one workspace. */
  mcpServers: 50,
  /** Optional tools join a request unasked while they total no more than this. */
  eagerToolBytes: 10 * KiB,
  /** The tools of one MCP server, and all optional tools in a request. OpenAI takes 128 tools. */
  optionalTools: 100,
  optionalToolBytes: 256 * KiB,
  /** One note, the notes of one World, and how many titles a new conversation is told. */
  noteBytes: 16 * KiB,
  worldNotes: 500,
  briefedNotes: 50,
  /** Of a note or a World. */
  titleLength: 200,
  preferencesBytes: 8 * KiB,
  /** Bytes above this leave an event for the blob table. */
  inlineBytes: 2 * KiB,
  /** The changed files that are listed, and so the files of one commit; and one file's diff. */
  gitFiles: 10_000,
  gitDiffBytes: 256 * KiB,
  commitMessageBytes: 32 * KiB,
  /** One commit or push with its hooks, and what is kept of its output. */
  gitActionMinutes: 60,
  gitOutputLength: 16_000,
  /** The shells that users have open on one outpost. */
  outpostShells: 32,
  /** Of one terminal, a user's or the agent's. Its input is what the program has not read yet. */
  scrollbackLines: 5000,
  terminalColumns: 500,
  terminalRows: 200,
  terminalInputBytes: MiB,
  undoneEdits: 10_000,
  appendBytes: MiB,
  /** An export through the API; `anima export` has no limit. */
  exportBytes: 64 * MiB,
  /** One HTTP request. */
  requestBytes: 16 * MiB,
  /** One WebSocket message: an edit's result holds the old and new bytes in base64. */
  socketMessageBytes: 32 * MiB,
  /** Standard introspection needs 15. */
  queryDepth: 16,
  queryTokens: 5000,
  /** The latest conversations, in the workbench's sidebar and shell completion, and in the TUI's picker. */
  recentConversations: 5000,
  pickedConversations: 200,
  pageItems: 500,
  pageEvents: 10_000,
  /** A page ends early at this size: mercurius closes a socket that has 16 MiB waiting. */
  pageBytes: 4 * MiB,
} as const;

/** Streamed text and live output become events this often, after a first piece that is sent at once. */
export const COALESCE_MS = 50;
