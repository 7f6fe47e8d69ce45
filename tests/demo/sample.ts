/** A small project with one failing test: tax is charged on the price before the discount. */
export const SAMPLE = {
  "package.json": `${JSON.stringify({ name: "checkout-service", type: "module", scripts: { test: "node --test --test-reporter=spec", report: "node scripts/report.js" } }, null, 2)}\n`,
  // Otherwise npm asks its registry for a newer version of itself.
  ".npmrc": "update-notifier=false\n",
  "README.md":
    "# checkout-service\n\nPrices a shopping cart. Amounts are whole cents. Run the tests with `npm test`.\n",
  "src/cart.js": `import { discountFor } from "./coupons.js";

const TAX_RATE = 0.2;

export function subtotalOf(items) {
  return items.reduce((sum, { cents, quantity }) => sum + cents * quantity, 0);
}

/** Every amount is in whole cents. */
export function priceCart(items, coupon) {
  const subtotal = subtotalOf(items);
  const discount = discountFor(coupon, subtotal);
  const tax = Math.round(subtotal * TAX_RATE);
  return { subtotal, discount, tax, total: subtotal - discount + tax };
}
`,
  "src/coupons.js": `export const COUPONS = new Map([
  ["WELCOME10", { percent: 10 }],
  ["SPRING25", { percent: 25 }],
]);

export function discountFor(code, subtotal) {
  const coupon = COUPONS.get(code);
  return coupon ? Math.round((subtotal * coupon.percent) / 100) : 0;
}
`,
  "scripts/report.js": `import { priceCart } from "../src/cart.js";
import { COUPONS } from "../src/coupons.js";

for (const code of COUPONS.keys()) console.log(code, priceCart([{ cents: 10000, quantity: 1 }], code));
`,
  "test/cart.test.js": `import assert from "node:assert/strict";
import test from "node:test";
import { priceCart } from "../src/cart.js";

const items = [{ cents: 2500, quantity: 4 }];

test("adds tax to the subtotal", () => assert.equal(priceCart(items).total, 12000));
test("ignores an unknown coupon", () => assert.equal(priceCart(items, "NOPE").total, 12000));
test("taxes the discounted price", () => assert.equal(priceCart(items, "SPRING25").total, 9000));
`,
};
