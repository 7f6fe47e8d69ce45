# From the repository's root: docker build -f deploy/docker/Dockerfile -t anima-habitat .

# The full image has the compiler that node-pty needs.
FROM node:26-bookworm AS build
WORKDIR /opt/anima
COPY package.json package-lock.json ./
COPY deploy/build deploy/build
RUN ANIMA_INSTALL_ONLY=1 npm ci --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund && rm dist/*.meta.json

FROM node:26-bookworm-slim
WORKDIR /opt/anima
COPY --from=build /opt/anima/package.json /opt/anima/LICENSE ./
COPY --from=build /opt/anima/node_modules node_modules
COPY --from=build /opt/anima/dist dist
RUN ln -s /opt/anima/dist/anima.js /usr/local/bin/anima && install -d -o node -g node -m 700 /data
USER node
ENV ANIMA_HOME=/data
VOLUME /data
EXPOSE 2658
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:2658/readyz').then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["anima"]
CMD ["serve", "--host", "0.0.0.0", "--port", "2658"]
