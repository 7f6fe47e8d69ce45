// Phones show notifications only through a service worker. This one caches nothing: the Habitat is the only source.
self.addEventListener("install", () => self.skipWaiting());

self.addEventListener("notificationclick", (event) => {
  const { path } = event.notification.data;
  event.notification.close();
  event.waitUntil(
    self.clients.matchAll({ type: "window", includeUncontrolled: true }).then(([open]) => {
      open?.postMessage({ path });
      return open ? open.focus() : self.clients.openWindow(path);
    }),
  );
});
