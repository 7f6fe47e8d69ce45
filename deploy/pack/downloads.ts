import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { extract } from "tar";
import { messageOf } from "../../domain/errors.ts";
import { RIPGREP_BUILD } from "./parts.ts";

const ANSWER_MS = 15_000;
const DOWNLOAD_MS = 600_000;

/** Unpacks the archive that `download` saves. `folder` appears whole or not at all. */
async function unpackInto(folder: string, files: string[], download: (scratch: string) => Promise<string>) {
  await mkdir(dirname(folder), { recursive: true });
  const scratch = await mkdtemp(`${folder}.`);
  try {
    const file = await download(scratch);
    const cwd = join(scratch, "unpacked");
    await mkdir(cwd);
    await extract({ file, cwd, strip: 1, strict: true, preserveOwner: false }, files);
    await rename(cwd, folder).catch((error) => {
      if (!existsSync(folder)) throw error;
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Through npm, so that the user's registry, proxy and credentials apply, and npm checks the package's integrity. */
export async function downloadRipgrep(version: string, folder: string, env: NodeJS.ProcessEnv): Promise<void> {
  const spec = `${RIPGREP_BUILD}@${version}`;
  await unpackInto(folder, [], async (cwd) => {
    const options = { cwd, env, timeout: DOWNLOAD_MS, shell: process.platform === "win32" };
    await promisify(execFile)("npm", ["pack", spec, "--ignore-scripts", "--loglevel=error"], options);
    const archive = (await readdir(cwd)).find((name) => name.endsWith(".tgz"));
    if (!archive) throw new Error("npm saved no package.");
    return join(cwd, archive);
  }).catch((error) => {
    throw new Error(`Could not fetch ${spec}, which the remote needs for searching. ${messageOf(error)}`);
  });
}

async function get(url: string, timeoutMs: number): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(timeoutMs) });
  if (!response.ok) throw new Error(`The server answered ${response.status} for ${url.split("/").at(-1)}.`);
  return Buffer.from(await response.arrayBuffer());
}

/** The Linux x64 build of the running Node's version. */
export async function downloadNode(folder: string, env: NodeJS.ProcessEnv): Promise<void> {
  const mirror = env.NODEJS_ORG_MIRROR || env.NVM_NODEJS_ORG_MIRROR || "https://nodejs.org/dist";
  const release = `${mirror.replace(/\/+$/, "")}/${process.version}`;
  const top = `node-${process.version}-linux-x64`;
  const name = `${top}.tar.gz`;
  await unpackInto(folder, [`${top}/bin/node`, `${top}/LICENSE`], async (scratch) => {
    const sums = (await get(`${release}/SHASUMS256.txt`, ANSWER_MS)).toString().split(/\r?\n/);
    const archive = await get(`${release}/${name}`, DOWNLOAD_MS);
    if (!sums.includes(`${createHash("sha256").update(archive).digest("hex")}  ${name}`)) {
      throw new Error(`${name} does not match its checksum in SHASUMS256.txt.`);
    }
    await writeFile(join(scratch, name), archive);
    return join(scratch, name);
  });
}
