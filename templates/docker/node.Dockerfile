FROM node:24-slim AS build
WORKDIR /app
# Dependencies come first, so that a change to the code does not download them again.
COPY package.json package-lock.json ./
RUN npm ci
COPY . .
RUN npm run build --if-present && npm prune --omit=dev

FROM node:24-slim
RUN mkdir /data && chown 1000 /data
WORKDIR /app
COPY --from=build /app ./
# 1000 is the image's user "node".
USER 1000
ENV NODE_ENV=production HOST=0.0.0.0 PORT=8080
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=20s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.PORT + '/health').then(r => process.exit(r.ok ? 0 : 1), () => process.exit(1))"]
# Not `npm start`, so that the stop signal reaches the app.
CMD ["node", "server.js"]
