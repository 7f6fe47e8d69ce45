import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import ssh2 from "ssh2";
import { afterAll, beforeAll, expect, it } from "vitest";
import { OUTPOST_CHANGED, OUTPOSTS } from "../../client/api/operations.ts";
import { ANSWER_SSH, HOLD_SSH, REMEMBER_SSH, SSH_CONNECTION } from "../../client/api/ssh.ts";
import { seriousFindings, startBrowser } from "../support/browser.ts";
import { describeWith } from "../support/requires.ts";
import { call, gate } from "../support/scripted-model.ts";
import { eventually, startSshd } from "../support/sshd.ts";
import { startStack } from "../support/stack.ts";

const PASSWORD = "correct horse battery";

describeWith("sshd", "SSH in the workbench", (sshd) =>
  describeWith("chromium", "through a local outpost", (chromium) => {
    let stack;
    let server;
    let page;
    let folder;
    let conversation;
    let remoteId;
    const dialog = () => page.getByRole("dialog");
    const button = (name, within = dialog()) => within.getByRole("button", { name });
    const newAgent = () => button("New Agent", page.getByRole("navigation")).click();
    const remote = async () => (await stack.gql(OUTPOSTS)).outposts.find(({ ssh }) => ssh);
    const tokens = async () =>
      (await stack.gql("{ tokens { name role } }")).tokens.filter((t) => /^ssh remote /.test(t.name));
    async function connect(destination, port = "") {
      await newAgent();
      await button("Connect over SSH").click();
      await dialog().getByLabel("Destination").fill(destination);
      await dialog().getByLabel("Port").fill(String(port));
      await button("Connect").click();
    }
    /** A host that takes only passwords, and refuses them all. */
    async function startPasswordHost() {
      const host = { passwords: [], open: 0 };
      const listener = new ssh2.Server({ hostKeys: [readFileSync(join(server.folder, "host_key"))] }, (client) => {
        host.open++;
        client.on("error", () => {}).on("close", () => host.open--);
        client.on("authentication", (attempt) => {
          if (attempt.method === "password") host.passwords.push(attempt.password);
          attempt.reject(["password"]);
        });
      });
      await once(listener.listen(0, "127.0.0.1"), "listening");
      stack.onClose(() => void listener.close());
      server.trust(listener.address().port);
      return Object.assign(host, { port: listener.address().port });
    }

    beforeAll(async () => {
      stack = await startStack({ probe: false });
      server = await startSshd(stack, { sshd });
      writeFileSync(server.knownHosts, "");
      stack.probe = await stack.startProbe({ env: server.env });
      folder = stack.repository({ "hello.txt": "from the far side\n" }, "shop");
      page = await (await startBrowser(stack, chromium)).open();
    });
    afterAll(async () => {
      await stack.close();
      expect(page.problems).toEqual([]);
    });

    it("confirms an unknown host key, then works in a remote folder", async () => {
      await connect("remote");
      const listed = execFileSync("ssh-keygen", ["-lf", join(server.folder, "host_key.pub")], { encoding: "utf8" });
      await dialog().getByText(listed.split(" ")[1]).waitFor();
      expect(await seriousFindings(page)).toEqual([]);
      expect(await tokens()).toEqual([]);
      await button("Trust this key").click();
      await dialog().getByRole("textbox", { name: "Folder" }).fill(folder.root);
      await button("Start here").click();
      await page.waitForURL(/\/c\//);
      conversation = stack.conversation(page.url().split("/c/")[1]);
      const { instanceId, ssh } = await remote();
      remoteId = instanceId;
      expect(ssh).toEqual({ destination: "remote", port: null, identity: null, viaInstanceId: stack.probe.instanceId });
      expect(await conversation.get("outpostInstanceId")).toEqual({ outpostInstanceId: remoteId });

      await conversation.mutate("configureConversation", "mode: AUTO");
      const { results } = await conversation.turn([call("terminal_run", { command: "echo $HOME" }), { text: "Done." }]);
      expect(results[0].output).toContain(server.home);
      await page.getByRole("treeitem", { name: "hello.txt" }).click();
      await page.getByText("from the far side").waitFor();
    });

    it("keeps the tunnel for a running turn only, and stores no password", async () => {
      const changes = await stack.subscribe(OUTPOST_CHANGED);
      const held = gate();
      const turn = conversation.turn([
        { ...call("file_read", { path: "hello.txt" }), hold: held.hold },
        { text: "Read." },
      ]);
      await page.getByRole("link", { name: "Anima" }).click();
      const host = await startPasswordHost();
      await connect("guest@127.0.0.1", host.port);
      const field = dialog().locator("input[type=password]");
      await field.fill(PASSWORD);
      await field.press("Enter");
      await eventually(async () => host.passwords.length > 0 && (await field.inputValue()) === "");
      expect(host.passwords).toEqual([PASSWORD]);
      await page.keyboard.press("Escape");

      // The abandoned question was held later than the conversation, so its end shows that a whole lease has passed.
      await eventually(() => host.open === 0);
      expect((await remote()).online).toBe(true);
      held.open();
      expect((await turn).results[0].output).toContain("from the far side");
      await changes.until(({ instanceId, online }) => instanceId === remoteId && !online);
      const homes = [stack.home(), stack.home("laptop")];
      expect(spawnSync("grep", ["-rlF", PASSWORD, ...homes], { encoding: "utf8" })).toMatchObject({ status: 1 });
    });

    it("offers the host while offline, and reconnects its conversation after a failure", async () => {
      await newAgent();
      await button("remote SSH").waitFor();
      await page.keyboard.press("Escape");
      await button("Add to shop", page).click();
      await button("remote SSH").waitFor();
      await page.keyboard.press("Escape");
      writeFileSync(server.knownHosts, "");
      await page.locator(`a[href="/c/${conversation.id}"]`).click();
      const notice = page.locator(".ssh-notice");
      await button("Cancel", notice).click();
      await notice.getByText("Not connected to remote").waitFor();
      expect(await seriousFindings(page)).toEqual([]);
      await button("Try again", notice).click();
      await button("Trust this key", notice).click();
      await page.getByRole("treeitem", { name: "hello.txt" }).waitFor();
      expect(await remote()).toMatchObject({ instanceId: remoteId, online: true });
      await expect.poll(() => notice.count()).toBe(0);
      expect((await tokens()).map(({ role }) => role)).toEqual(["outpost"]);
    });

    it("outlasts a restart of the Habitat, and moves to another outpost when its own stops", async () => {
      await stack.habitat.stop();
      await stack.startHabitat();
      await eventually(async () => (await remote()).online);
      expect((await conversation.turn([call("file_list"), { text: "Listed." }])).results[0].output).toContain(
        "hello.txt",
      );

      await page.setViewportSize({ width: 390, height: 760 });
      await stack.probe.stop();
      const notice = page.locator(".ssh-notice");
      await notice.getByText("remote needs an online outpost").waitFor();
      stack.probe = await stack.startProbe({ machine: "desktop", env: server.env });
      await button("Connect", notice).waitFor();
      await button("Connect", notice).click();
      await eventually(async () => (await remote()).ssh.viaInstanceId === stack.probe.instanceId);
      expect(await remote()).toMatchObject({ instanceId: remoteId, online: true });
    });

    it("refuses other roles, a limited outpost and a bad address", async () => {
      const address = { destination: "remote", viaInstanceId: stack.probe.instanceId, outpostInstanceId: remoteId };
      const refusal = async (query, variables, token) =>
        (await stack.connect(token).socket())
          .subscribe(query, { ...address, ...variables }, () => {})
          .done.catch((e) => e);
      for (const token of [await stack.createToken("viewer"), stack.outpostToken]) {
        for (const query of [SSH_CONNECTION, HOLD_SSH, ANSWER_SSH, REMEMBER_SSH]) {
          expect(await refusal(query, { questionId: "q" }, token)).toMatchObject({ code: "FORBIDDEN" });
        }
      }
      const limited = await stack.startProbe({ machine: "limited", args: ["--root", folder.root], env: server.env });
      expect((await refusal(SSH_CONNECTION, { viaInstanceId: limited.instanceId })).message).toContain("--root");
      for (const bad of [{ destination: "-v" }, { destination: "remote -v" }, { port: 70_000 }]) {
        expect(await refusal(SSH_CONNECTION, bad)).toMatchObject({ code: "BAD_INPUT" });
      }
      expect(await refusal(REMEMBER_SSH, { outpostInstanceId: "none" })).toMatchObject({ code: "NOT_FOUND" });
    });
  }),
);
