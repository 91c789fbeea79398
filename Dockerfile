FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json tsconfig.client.json ./
COPY scripts scripts
COPY prisma prisma
COPY contracts contracts
COPY src src
RUN npm run build && npm prune --omit=dev --omit=optional --ignore-scripts

FROM node:22-bookworm-slim
ENV NODE_ENV=production
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json LICENSE ./
COPY prisma/migrations prisma/migrations
COPY contracts contracts
RUN ln -s /app/dist/cli/main.js /usr/local/bin/countersign \
  && install -d -o node -g node -m 700 .countersign
USER node
VOLUME /app/.countersign
EXPOSE 8787
HEALTHCHECK --interval=10s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:8787/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["countersign"]
CMD ["serve", "--host", "0.0.0.0"]
