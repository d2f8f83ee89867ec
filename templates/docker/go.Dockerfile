FROM golang:1.26-alpine AS build
WORKDIR /src
# Dependencies come first, so that a change to the code does not download them again.
COPY go.* ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /out/app .

# Alpine has root certificates, and a wget for the health check.
FROM alpine:3.22
RUN adduser -D -H -u 10001 app && mkdir /data && chown 10001 /data
COPY --from=build /out/app /usr/local/bin/app
USER 10001
WORKDIR /data
ENV HOST=0.0.0.0 PORT=8080
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=20s \
  CMD ["sh", "-c", "wget -q -O /dev/null http://127.0.0.1:$PORT/health"]
CMD ["app"]
