export const LABEL = "*Scripted demo answer.*";

const use = (name, args) => ({ name, args });
const read = (path) => use("file_read", { path });
const run = (command) => use("terminal_run", { command });
const todos = (contents, done) =>
  use("todo_write", {
    items: contents.map((content, index) => ({
      content,
      status: index < done ? "completed" : index === done ? "in_progress" : "pending",
    })),
  });

const FIX = ["Reproduce the failure", "Find and fix the cause", "Run the tests again"];

/** In the order played, so the last is at the top of the list. Each ends with its one step that calls no tool. */
export const STORIES = {
  plan: {
    title: "Plan expiring coupons",
    prompt: "Coupons should be able to expire. How would you add that?",
    mode: "PLAN",
    steps: [
      {
        reasoning: "This is plan mode, so I only read. I need the shape of a coupon, and every caller of the lookup.",
        tools: [read("src/coupons.js"), use("file_search", { pattern: "discountFor" })],
      },
      {
        text: `## Plan

1. Give each coupon an optional \`expiresAt\`.
2. Pass the time into \`discountFor\`, so that tests need no fake clock.
3. Test the moment before expiry, and the moment itself.

\`\`\`js
export function discountFor(code, subtotal, now = new Date()) {
  const coupon = COUPONS.get(code);
  if (!coupon || now >= coupon.expiresAt) return 0;
  return Math.round((subtotal * coupon.percent) / 100);
}
\`\`\`

\`priceCart\` is the only caller. No file has been changed.`,
      },
    ],
  },
  approval: {
    title: "Run the coupon report",
    prompt: "Run the coupon report for me.",
    mode: "ASK",
    until: "ApprovalRequested",
    steps: [
      { text: "I'll check what the script does first.", tools: [read("scripts/report.js")] },
      { text: "It prices a sample cart with each coupon and writes nothing.", tools: [run("npm run report")] },
      { text: "The card above shows what came of your decision. The **Audit** page records it too." },
    ],
  },
  fix: {
    title: "Fix tax on discounted carts",
    prompt: "Customers with a coupon are being overcharged. Find out why and fix it.",
    mode: "AUTO",
    steps: [
      {
        reasoning:
          "Only carts with a coupon are wrong, so the fault is in the discount or in what follows it. The tests may already show it.",
        text: "I'll start by reproducing it.",
        tools: [todos(FIX, 0), run("npm test")],
      },
      {
        text: "One test fails: the total is 9500 cents instead of 9000.",
        tools: [
          todos(FIX, 1),
          use("file_search", { pattern: "discount", path: "src" }),
          read("src/cart.js"),
          read("src/coupons.js"),
        ],
      },
      {
        reasoning:
          "The extra 500 cents is 20% of the 2500 discount. Tax is taken from the subtotal before the discount.",
        tools: [
          use("file_patch", {
            path: "src/cart.js",
            old_string:
              "  const tax = Math.round(subtotal * TAX_RATE);\n  return { subtotal, discount, tax, total: subtotal - discount + tax };",
            new_string:
              "  const taxable = subtotal - discount;\n  const tax = Math.round(taxable * TAX_RATE);\n  return { subtotal, discount, tax, total: taxable + tax };",
          }),
        ],
      },
      { tools: [todos(FIX, 2), run("npm test")] },
      { tools: [todos(FIX, 3)] },
      {
        text: `\`priceCart\` charged tax on the price **before** the discount. It now taxes what the customer pays:

\`\`\`js
priceCart([{ cents: 2500, quantity: 4 }], "SPRING25");
// { subtotal: 10000, discount: 2500, tax: 1500, total: 9000 }
\`\`\`

All three tests pass. Carts without a coupon cost the same as before.`,
      },
    ],
  },
};

const CLOSING = {
  text: `I follow a script, so I cannot act on what you wrote. Everything around me is real. Try these:

- Open **Changes** in "${STORIES.fix.title}" to see the diff, and undo it.
- Approve or deny the command in "${STORIES.approval.title}".
- Scrub a conversation's **timeline**, and fork it from any moment.
- Type \`/\` for commands, or \`@\` to mention a file.

To work with a real model, stop the demo and run:

\`\`\`sh
npm start
\`\`\``,
};

/** The answer to anything else. Without a workspace there are no file tools to show. */
export const tour = (offered) =>
  offered.includes("file_list")
    ? [
        {
          reasoning: "This is the demo's scripted tour. I will show a few tools at work, then suggest what to try.",
          text: "Here is a scripted tour. First, a look at the workspace, through the probe on this machine.",
          tools: [use("file_list", {})],
        },
        {
          text: "Searches run there too, and each hit opens in the preview.",
          tools: [use("file_search", { pattern: "export function", limit: 10 })],
        },
        CLOSING,
      ]
    : [CLOSING];
