FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /usher ./cmd/usher

FROM debian:stable-slim
RUN useradd --system --uid 10001 usher && install -d -o usher -m 0700 /data
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /usher /usr/local/bin/usher
USER usher
ENV USHER_LISTEN=:8080 USHER_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["usher"]
CMD ["serve"]
