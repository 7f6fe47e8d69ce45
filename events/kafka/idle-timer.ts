// @ts-expect-error kafkajs ships no types for its inner modules
import RequestQueue from "kafkajs/src/network/requestQueue/index.js";

// With nothing waiting, kafkajs 2.2 still schedules a check of its queue, at a negative delay. Node warns of that, and
// runs it every millisecond for as long as the connection lasts. A request that has to wait schedules its own check.
const schedule: () => void = RequestQueue.prototype.scheduleCheckPendingRequests;
RequestQueue.prototype.scheduleCheckPendingRequests = function (this: { pending: unknown[] }) {
  if (this.pending.length > 0) schedule.call(this);
};
